"""Runs that wait in PostgreSQL for a worker on any machine."""

from thinkact.fleet.fleet import Fleet

__all__ = ["Fleet"]

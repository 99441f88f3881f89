"""The web page: its files, for the server, and the same view as one file to share."""

from thinkact.web.bundle import STATIC, standalone

__all__ = ["STATIC", "standalone"]

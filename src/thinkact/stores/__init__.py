"""Stores keep journals."""

from thinkact.stores.base import Lease, Store
from thinkact.stores.memory import MemoryStore

__all__ = ["Lease", "MemoryStore", "Store"]

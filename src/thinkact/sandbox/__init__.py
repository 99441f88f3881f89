"""Runs a model's Python where it can reach nothing of the host."""

from thinkact.sandbox.base import Sandbox
from thinkact.sandbox.bubblewrap import Bubblewrap
from thinkact.sandbox.wasm import WebAssembly

__all__ = ["Bubblewrap", "Sandbox", "WebAssembly"]

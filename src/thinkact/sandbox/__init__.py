"""Runs a model's Python where it can reach nothing of the host."""

from thinkact.sandbox.base import Sandbox
from thinkact.sandbox.wasm import WebAssembly

__all__ = ["Sandbox", "WebAssembly"]

"""The built-in tools. Each name is a function that makes a tool, or a list of them."""

from thinkact.tools.calculation import calculator
from thinkact.tools.encyclopedia import wikipedia
from thinkact.tools.interpreter import python
from thinkact.tools.tavily import web_search

__all__ = ["calculator", "python", "web_search", "wikipedia"]

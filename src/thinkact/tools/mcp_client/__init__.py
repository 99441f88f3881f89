"""The tools of MCP servers. The SDK is slow to import, so it loads when `mcp` is called."""

from thinkact.tools.mcp_client.toolset import McpTools, mcp

__all__ = ["McpTools", "mcp"]

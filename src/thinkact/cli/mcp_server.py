"""An agent as an MCP server with one tool."""

from importlib.metadata import version
from typing import Any, TextIO

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from thinkact.agent import Agent
from thinkact.cli.recipe import Recipe
from thinkact.cli.report import describe, resume_command
from thinkact.core.codec import as_text, well_formed
from thinkact.core.errors import ThinkactError
from thinkact.core.limits import LIMIT_NAMES
from thinkact.core.results import Result, RunFailed
from thinkact.core.toolbox import wire_name

_TASK = {"type": "string", "description": "The task or question, with all that is needed for it."}


async def serve(agent: Agent[Any], recipe: Recipe, wire: TextIO) -> None:
    """Until stdin closes. Each call is a run of its own, and calls may overlap."""
    labels, store_option = recipe.labels, recipe.store_option
    offered = types.Tool(
        name=wire_name(agent.name),
        description=agent.description or "Gives a task to an agent, and returns its answer.",
        input_schema={"type": "object", "properties": {"task": _TASK}, "required": ["task"]},
    )

    async def list_tools(context: object, request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[offered])

    async def call(context: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        if request.name != offered.name:
            raise MCPError(types.INVALID_PARAMS, f"The only tool is {offered.name!r}.")
        if not isinstance(task := (request.arguments or {}).get("task"), str):
            return _reply("Give the task as a string, in the argument `task`.", is_error=True)
        try:
            result = await agent.arun(task, labels=labels)
        except RunFailed as failure:
            result = failure.result
        except ThinkactError as error:
            return _reply(str(error), is_error=True)
        return _reply(_account(result, store_option), is_error=result.status != "done")

    server = Server(
        agent.name, version=version("thinkact"), on_list_tools=list_tools, on_call_tool=call
    )
    async with stdio_server(stdout=anyio.wrap_file(wire)) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _account(result: Result[Any], store_option: list[str]) -> str:
    answer = as_text(result.to_dict()["answer"])
    match result.status:
        case "done":
            return answer
        case "limit" if result.answer is None:
            return f"{LIMIT_NAMES[result.reason]}. There is no answer."
        case "limit":
            return f"{LIMIT_NAMES[result.reason]}. This is only a best effort:\n{answer}"
        case "paused":
            resume = resume_command(result, store_option)
            waiting = f"Paused, with no answer yet. A person can go on: {resume}"
            return "\n".join([waiting, *map(describe, result.pending)])
        case _:
            return f"The run failed: {result.reason} (run {result.id})"


def _reply(text: str, *, is_error: bool) -> types.CallToolResult:
    content = types.TextContent(type="text", text=well_formed(text))
    return types.CallToolResult(content=[content], is_error=is_error)

"""An agent as another's tool. That is all a supervisor is, and a hierarchy to any depth."""

from typing import Any

from thinkact.core.context import Context
from thinkact.core.errors import ModelError, SetupError, ToolError, Unusable
from thinkact.core.limits import LIMIT_NAMES
from thinkact.core.messages import User
from thinkact.core.tool import Tool
from thinkact.runtime.host import RunHost
from thinkact.runtime.state import Role
from thinkact.strategies.conduct import conduct


def delegation(role: Role, description: str) -> Tool:
    async def delegate(task: str, context: Context[Any]) -> Any:
        """Hand a task to another agent.

        Args:
            task: All that it needs to know. It sees nothing else of this conversation.
        """
        if not task.strip():
            raise ToolError(f"The task is empty. Say what {role.name} should do.")
        assert isinstance(context.host, RunHost)
        try:
            answer, limit = await conduct(await context.host.run.enter(role, User(task)))
        except (ModelError, SetupError, Unusable) as error:
            raise ToolError(f"{role.name} failed. {error}") from error
        if limit:
            effort = "" if answer is None else f"Its best effort: {role.output.text(answer)}"
            raise ToolError(f"{role.name} did not finish. {LIMIT_NAMES[limit]}. {effort}".strip())
        return answer

    members: list[Role] = [role, *getattr(role.strategy, "roles", {}).values()]  # of a network
    read_only = all(not m.toolsets and all(tool.read_only for tool in m.tools) for m in members)
    summary = description or f"Hand a task to the agent {role.name}."
    return Tool(delegate, role.name, description=summary, read_only=read_only, composite=True)

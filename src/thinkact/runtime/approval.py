"""Which calls wait for a person, and what the person said."""

import inspect
from collections.abc import Sequence
from typing import Any

from thinkact.core.codec import Json, as_stored
from thinkact.core.context import Context, is_context
from thinkact.core.errors import UsageError
from thinkact.core.events import ApprovalNeeded, Decided, Row
from thinkact.core.messages import Observation
from thinkact.core.results import Completed, Decisions
from thinkact.core.tool import Tool
from thinkact.runtime.hooks import resolved
from thinkact.runtime.invoking import observe
from thinkact.runtime.journal import pending_calls


async def needs_approval(tool: Tool, values: Json, context: Context[Any]) -> bool:
    """A predicate takes the arguments that it names, or else all of them as one dict."""
    if not callable(tool.approve):
        return tool.approve
    try:
        given: list[Json] = []
        named: Json = {}
        for name, parameter in inspect.signature(tool.approve, eval_str=True).parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                named |= values
            elif is_context(parameter):
                named[name] = context
            elif name in values:
                named[name] = values[name]
            elif parameter.default is parameter.empty:
                given.append(values)
        return bool(await resolved(tool.approve(*given, **named)))
    except Exception:  # a broken guard must not let the call through
        return True


def decision_rows(rows: Sequence[Row], decisions: Decisions) -> list[Row]:
    pending = {item.id: item for item in pending_calls(rows)}
    asked = {row.path: row for row in rows if isinstance(row, ApprovalNeeded)}
    decided = {row.path: row for row in rows if isinstance(row, Decided)}
    new: list[Row] = []
    for id, decision in decisions.items():
        if id not in asked:
            raise UsageError(
                f"No call is pending with the id {id!r}. "
                f"The pending ids are: {', '.join(pending) or 'none'}."
            )
        row = _row(asked[id], decision)
        if id in pending:
            new.append(row)
        elif (row.verdict, row.args) != (decided[id].verdict, decided[id].args):
            raise UsageError(f"Call {id} was decided otherwise already, and that decision stands.")
    return new


def _row(item: ApprovalNeeded, decision: object) -> Decided:
    match decision:
        case True:
            return Decided("run", item.args, path=item.path)
        case dict():
            return Decided("run", as_stored(decision), path=item.path)
        case Completed(result):
            return Decided("completed", observation=observe(result), path=item.path)
        case False | str() if item.reason == "interrupted":
            text = "This call was interrupted, and it is unknown whether it had its effect. "
            text += f"The user chose not to repeat it. {decision or ''}"
            return Decided(
                "refuse", None, Observation(text.strip(), outcome="unknown"), path=item.path
            )
        case False | str():
            text = f"The user refused this call, so it did not run. {decision or ''}"
            return Decided(
                "refuse", None, Observation(text.strip(), outcome="refused"), path=item.path
            )
    raise UsageError(
        f"{decision!r:.80} is no decision. Use True, False, a reason for refusing, "
        "a dict of edited arguments, or Completed(result)."
    )

"""Decides what a reply in the text protocol is: calls, an answer, or neither."""

import re
from contextlib import suppress
from itertools import islice, takewhile

from thinkact.core.messages import Assistant, Call
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.reader.actions import scan_action, scan_name
from thinkact.protocols.reader.arguments import PLACEHOLDER
from thinkact.protocols.reader.calls import answer_in, is_finish
from thinkact.protocols.reader.dialects import (
    CANDIDATES,
    complaint,
    find_tag,
    names_a_tool,
    scan_calls,
    starts_call,
)
from thinkact.protocols.reader.labels import INPUT, Label, labels, next_label
from thinkact.protocols.reader.values import Unfinished, Unreadable, read_json, skip

MAX_ACTIONS = 100

_CUT_OFF = "The reply was cut off by the output limit, so nothing was run. Write a shorter one."
_NO_ANSWER = "The reply announces a final answer but gives none."
_NEITHER = "The reply has neither an action nor a final answer."

_FENCE_LINE = re.compile(r"(?m)^[ \t]*+```")
_UNLABELLED = re.compile(r"(?m)^[ \t]*+(?:```\w*+\s*+)?(?=[\[{]|[\w.]{1,99}+[(\[])|(?<=: )(?=\{)")
_NO_ACTION = re.compile(
    r"(?i)\W*+(?:$|(?:none|null|nothing|n/a|not?"
    r"|I do(?:n't| not) need|(?:respond|answer) directly)\b)"
)
_TAGGED_ANSWER = re.compile(r"(?m)^<((?:final_)?answer)>")
_ENDS_LINE = re.compile(r"[ \t\r.]*+(?:[\n#]|\Z)")
_NEXT_EXAMPLE = re.compile(r"\nQuestion: [^\n]*+\s++Thought(?: 1)?:")
_END_TOKEN = re.compile(r"(?:<\|(?:im_end|eot_id|end|endoftext)\|>|</s>|<end_of_turn>)\Z")


def read_step(text: str, tools: Toolbox, *, cut_off: bool = False) -> Assistant:
    """Reads a reply into exactly one of `calls`, `content` and `problem`."""
    try:
        step = _read(_END_TOKEN.sub("", text.rstrip()), tools, cut_off)
    except Unreadable as error:
        step = Assistant(problem=complaint(error))
    if step.calls:
        return step
    if cut_off:
        return Assistant(problem=_CUT_OFF, reasoning=step.reasoning, written=text)
    return Assistant(step.content, problem=step.problem, reasoning=step.reasoning, written=text)


def _read(text: str, tools: Toolbox, cut_off: bool) -> Assistant:
    if not text:
        return Assistant(problem="The reply is empty.")
    label = next((label for label in labels(text) if _decides(label, text, tools)), None)
    start = label.start() if label else len(text)
    if unlabelled := _find_unlabelled(text, label, tools):
        calls, start, end = unlabelled
    elif not label:
        if (tag := _TAGGED_ANSWER.search(text)) and text.endswith(closing := f"</{tag[1]}>"):
            return _answered(text[tag.end() : -len(closing)].strip(), text[: tag.start()])
        return Assistant(problem=_NEITHER, reasoning=_thought(text))
    elif (answer := _answer_at(label, text, tools)) is not None:
        return _answered(answer, text[:start])
    else:
        calls, end = _scan_actions(text, label, tools, cut_off)
    if calls and is_finish(calls[0].name, tools):
        return _answered(answer_in(calls[0].args), text[:start])
    # An answer beside a call was written without the call's result.
    wanted = tuple(takewhile(lambda call: not is_finish(call.name, tools), calls))
    problem = "" if wanted else "The action names no tool."
    thought = _thought(text[:start])
    return Assistant(calls=wanted, problem=problem, reasoning=thought, written=text[:end])


def _decides(label: Label, text: str, tools: Toolbox) -> bool:
    """Whether the label gives an answer or an action. `Action: None` gives neither."""
    if label.lastgroup != "action":
        return label.lastgroup == "answer"
    name = scan_name(text, label.end(), tools)[0]
    if tools.find(name) or starts_call(text[label.end() : label.end() + 300], 0, tools):
        return True
    is_in_line = label.start() > 0 and text[label.start() - 1] != "\n"
    return not is_in_line and not _NO_ACTION.match(name)


def _find_unlabelled(
    text: str, label: Label | None, tools: Toolbox
) -> tuple[list[Call], int, int] | None:
    """Calls that come before `label` in tags, or on lines of their own, with their span."""
    limit = label.start() if label else len(text)
    if (tag := find_tag(text, limit)) is not None:
        calls, end = scan_calls(text, tag, tools)
        return calls, tag, end
    was_observed = any(seen.lastgroup == "observation" for seen in labels(text[:limit]))
    for line in islice(_UNLABELLED.finditer(text, 0, limit), CANDIDATES):
        start = line.start()
        if not starts_call(text, line.end(), tools):
            continue
        if label and not names_a_tool(text, start, tools):
            continue
        # A call in the thought is only a plan, unless the model went on as if it had a result.
        is_answered = label and label.lastgroup == "answer" and text[line.end()] == "{"
        is_plan = label and start and not (was_observed or is_answered)
        try:
            calls, end = scan_calls(text, start, tools)
        except Unreadable as error:
            may_hold_label = isinstance(error, Unfinished) or text[limit - 1] != "\n"
            if is_plan and not may_hold_label:
                continue
            raise
        holds_label = end > limit
        if calls and _ENDS_LINE.match(text, end) and (holds_label or not is_plan):
            return calls, start, end
    return None


def _scan_actions(text: str, first: Label, tools: Toolbox, cut_off: bool) -> tuple[list[Call], int]:
    calls: list[Call] = []
    label, fenced = first, _is_fenced(text[: first.start()])
    for _ in range(MAX_ACTIONS):
        found, end = scan_action(text, label.end(), tools, fenced=fenced, cut_off=cut_off)
        calls += found
        following = next_label(text, end)
        while following and following.lastgroup == "thought":
            following = next_label(text, following.end())
        if not following or following.lastgroup != "action":
            return calls, end
        if not _decides(following, text, tools) or _answer_at(following, text, tools) is not None:
            return calls, end
        label = following
    raise Unreadable(f"one reply may hold at most {MAX_ACTIONS} actions")


def _answer_at(label: Label, text: str, tools: Toolbox) -> str | None:
    """All that follows an answer's label, or `Action: Final Answer`."""
    start = label.end()
    if label.lastgroup == "action":
        name, start = scan_name(text, start, tools)
        if not is_finish(name, tools):
            return None
        start = skip(INPUT, text, start)
    if (again := next_label(text, start)) and not text[start : again.start()].strip():
        if again.lastgroup == "answer":
            start = again.end()
        elif label.lastgroup == "action":
            return ""
    answer = text[start:].strip().removeprefix("Final Answer:").strip()
    if label.lastgroup == "action":  # the model expects a result, as after any action
        answer = answer.partition("\nObservation:")[0]
    if _is_fenced(text[: label.start()]) and _is_fenced(answer):
        answer = answer.rpartition("```")[0]
    if (example := _NEXT_EXAMPLE.search(answer)) and not _is_fenced(answer[: example.start()]):
        answer = answer[: example.start()]
    if label[0].count("**") == 1:  # the bold runs on to the end of the line
        answer = answer.replace("**", "", 1)
    if label.lastgroup == "action" and answer.startswith(('"', "{")):
        with suppress(Unreadable):
            return answer_in(read_json(answer))
    return answer.strip()


def _answered(answer: str, before: str) -> Assistant:
    if not answer or PLACEHOLDER.fullmatch(answer):
        return Assistant(problem=_NO_ANSWER, reasoning=_thought(before))
    return Assistant(answer, reasoning=_thought(before))


def _is_fenced(before: str) -> bool:
    return len(_FENCE_LINE.findall(before)) % 2 == 1


def _thought(text: str) -> str:
    """The prose of `text`, without its labels and what the others among them introduce."""
    parts, start, is_thought = [], 0, True
    while label := next_label(text, start):
        parts += [text[start : label.start()]] * is_thought
        start, is_thought = label.end(), label.lastgroup == "thought"
    parts += [text[start:]] * is_thought
    prose = "\n".join(filter(None, map(str.strip, parts)))
    return re.sub(r"(?m)^```\w*+$\n?", "", prose).strip() if _is_fenced(text) else prose

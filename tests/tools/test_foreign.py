import subprocess
import sys
from typing import Annotated

import PIL.Image
import smolagents
from langchain_core import tools as langchain
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from thinkact import Agent, Image, tool
from thinkact.testing import ScriptedModel, call
from thinkact.tools.foreign import adopt


def use(theirs, *calls):
    """What the model was told of the first tool, and what came of the calls."""
    model = ScriptedModel(*calls, "done")
    steps = Agent(model, [theirs]).run("q").steps
    return model.requests[0].tools[0], [each for step in steps for each in step.observations]


@langchain.tool
def add(a: int, b: int = 1) -> int:
    """Adds."""
    return a + b


def test_langchain_messages_are_history():
    picture = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    history = [
        SystemMessage("Be brief."),
        HumanMessage(["Add these.", picture]),
        AIMessage("", tool_calls=[{"name": "add", "args": {"a": 2}, "id": "c1"}]),
        ToolMessage("3", tool_call_id="c1"),
        AIMessage(
            [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "It is 3."}]
        ),
    ]
    model = ScriptedModel("I said 3.")
    Agent(model, [add]).run("Pardon?", history=history)
    system, asked, acted, seen, answered, _ = model.requests[0].messages
    assert "Be brief." in system.content
    assert (asked.content, asked.images) == ("Add these.", (Image("data:image/png;base64,AAAA"),))
    assert [(made.name, made.args, made.id) for made in acted.calls] == [("add", {"a": 2}, "c1")]
    assert (seen.content, seen.call_id, answered.content) == ("3", "c1", "It is 3.")


def test_a_langchain_tool():
    spec, (total, wrong) = use(add, call("add", a=2), call("add", a="two"))
    assert (spec.name, spec.description, spec.parameters["required"]) == ("add", "Adds.", ["a"])
    assert (total.value, wrong.outcome) == (3, "error")


def test_async_langchain_tools():
    @langchain.tool
    async def shout(text: str) -> str:
        """Shouts."""
        return text.upper()

    class Whisper(langchain.BaseTool):
        name: str = "whisper"
        description: str = "Whispers."

        def _run(self, text: str):
            raise NotImplementedError

        async def _arun(self, text: str):
            return text.lower()

    _, seen = use([shout, Whisper()], call("shout", text="Hi"), call("whisper", text="Hi"))
    assert [each.content for each in seen] == ["HI", "hi"]


def test_a_single_string_tool():
    theirs = langchain.Tool("Word Length", len, "Counts letters.")
    spec, [length] = use(theirs, call("Word_Length", tool_input="four"))
    assert (spec.parameters["required"], length.value) == (["tool_input"], 4)


def test_a_dict_schema():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    theirs = langchain.StructuredTool(
        name="double", description="Doubles.", args_schema=schema, func=lambda n: 2 * n
    )
    spec, [doubled] = use(theirs, call("double", n=4))
    assert (spec.parameters, doubled.value) == (schema, 8)


def test_injected_arguments_are_hidden_and_cannot_be_sent():
    @langchain.tool
    def whoami(
        greeting: str,
        call_id: Annotated[str, langchain.InjectedToolCallId],
        user: Annotated[str, langchain.InjectedToolArg] = "guest",
    ) -> str:
        """Greets."""
        return f"{greeting} {user} {bool(call_id)}"

    spec, (plain, forged) = use(
        whoami, call("whoami", greeting="hi"), call("whoami", greeting="hi", user="root")
    )
    assert list(spec.parameters["properties"]) == ["greeting"]
    assert (plain.content, forged.outcome) == ("hi guest True", "error")


def test_a_handled_error_is_still_an_error():
    def fail():
        """Fails."""
        raise langchain.ToolException("no such city")

    theirs = langchain.StructuredTool.from_function(fail, handle_tool_error=True)
    _, [failure] = use(theirs, call("fail"))
    assert (failure.outcome, failure.content) == ("error", "Error: no such city")


def test_a_toolkit_or_its_list():
    class Kit(langchain.BaseToolkit):
        def get_tools(self):
            return [add]

    for given in Kit(), Kit().get_tools():
        assert use(given, call("add", a=1))[1][0].value == 2


def test_an_adopted_tool_takes_options():
    agent = Agent(ScriptedModel(call("add", a=1)), [tool(adopt(add), approve=True)])
    assert agent.run("q").status == "paused"


def test_a_smolagents_function():
    def repeat(text: str, times: int = 2) -> str:
        """Repeats.

        Args:
            text: What to repeat.
            times: How often.
        """
        return text * times

    spec, [repeated] = use(smolagents.tool(repeat), call("repeat", text="ab"))
    assert spec.parameters["properties"]["times"] == {
        "type": "integer",
        "description": "How often.",
    }
    assert (spec.parameters["required"], repeated.content) == (["text"], "abab")


def test_a_smolagents_class_is_set_up_and_may_draw():
    class Paint(smolagents.Tool):
        name, description, output_type = "paint", "Paints.", "image"
        inputs = {"colour": {"type": "any", "description": "A colour."}}  # noqa: RUF012

        def setup(self):
            self.size = 2, 2

        def forward(self, colour):
            return PIL.Image.new("RGB", self.size, colour)

    spec, [picture] = use(smolagents.ToolCollection([Paint()]), call("paint", colour="red"))
    assert spec.parameters["properties"] == {"colour": {"description": "A colour."}}
    assert picture.images[0].inline[0] == "image/png"


def test_no_optional_package_is_imported_unasked():
    script = (
        "import sys, thinkact, thinkact.tools; thinkact.Agent('openai:x', [lambda: 1]);"
        "print({'langchain_core', 'smolagents', 'mcp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"

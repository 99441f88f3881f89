"""The shape of a text-protocol step, as GBNF, for a server that can hold a model to it.

Left free after `Action:`, a small model goes on thinking there, and makes up calls as it does.
Only the shape is forced. A model that is denied the tool it wants is steered to a tool that it did
not want, and that one may have side effects.
"""

from thinkact.core.codec import to_text
from thinkact.protocols.base import Scene
from thinkact.protocols.wording import runs_python

_VALUES = r"""
thought ::= "Thought: " [^\n]{1,400} "\n"
answer ::= "Final Answer: " [^\x00]+
block ::= "\n```python\n" ([^`] | "`" [^`])+ "```"
word ::= [A-Za-z0-9_.]{1,64}
arguments ::= "(" (argument ("," " "? argument)*)? ")"
argument ::= ([^ "=,()\n]{1,64} "=")? value
value ::= string | [-+.0-9eE]+ | "True" | "False" | "None" | "true" | "false" | list | dict
string ::= "\"" ([^"\\] | "\\" [^\x00])* "\""
list ::= "[" (value ("," " "? value)*)? "]"
dict ::= "{" (string ":" " "? value ("," " "? string ":" " "? value)*)? "}"
"""


def grammar(scene: Scene) -> str:
    if scene.closing or not scene.offered:
        return f"root ::= thought answer{_VALUES}"
    names = " | ".join(to_text(tool.name) for tool in scene.offered)
    forms = [f"(word | {names}) arguments"]
    forms += [f"{to_text(tool.name)} block" for tool in scene.offered if runs_python(tool)]
    return f'root ::= thought ("Action: " ({" | ".join(forms)}) | answer){_VALUES}'

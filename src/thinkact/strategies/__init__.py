"""A strategy is a plain `async def (run, task)` that returns the answer.

One that has settings is a class, and its name stands for an instance with the defaults.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from thinkact.core.errors import UsageError
from thinkact.runtime.run import Strategy
from thinkact.strategies.react import react

if TYPE_CHECKING:
    from thinkact.strategies.cot import ChainOfThought as ChainOfThought
    from thinkact.strategies.lats import Lats as Lats
    from thinkact.strategies.llm_compiler import LlmCompiler as LlmCompiler
    from thinkact.strategies.mrkl import Mrkl as Mrkl
    from thinkact.strategies.pal import Pal as Pal
    from thinkact.strategies.plan_and_execute import PlanAndExecute as PlanAndExecute
    from thinkact.strategies.react_cot import ReactCot as ReactCot
    from thinkact.strategies.reflexion import Reflexion as Reflexion
    from thinkact.strategies.rewoo import Rewoo as Rewoo
    from thinkact.strategies.self_ask import SelfAsk as SelfAsk
    from thinkact.strategies.self_consistency import SelfConsistency as SelfConsistency
    from thinkact.strategies.self_discover import SelfDiscover as SelfDiscover
    from thinkact.strategies.toolformer import Toolformer as Toolformer
    from thinkact.strategies.tree_of_thoughts import TreeOfThoughts as TreeOfThoughts

DEFAULT_STEPS = 20
_CLASSES = {
    "cot": "ChainOfThought",
    "self-consistency": "SelfConsistency",
    "react-cot": "ReactCot",
    "self-ask": "SelfAsk",
    "self-discover": "SelfDiscover",
    "tree-of-thoughts": "TreeOfThoughts",
    "lats": "Lats",
    "reflexion": "Reflexion",
    "mrkl": "Mrkl",
    "pal": "Pal",
    "toolformer": "Toolformer",
    "plan-and-execute": "PlanAndExecute",
    "rewoo": "Rewoo",
    "llm-compiler": "LlmCompiler",
}
NAMES = "react", *_CLASSES


def resolve_strategy(strategy: str | Strategy) -> Strategy:
    if strategy == "react":
        return react
    if isinstance(strategy, str) and strategy in _CLASSES:
        strategy = __getattr__(_CLASSES[strategy])
    if not callable(strategy):
        raise UsageError(f"There is no strategy {strategy!r}. Use one of: {', '.join(NAMES)}.")
    return strategy() if isinstance(strategy, type) else strategy


def default_steps(strategy: Strategy) -> int:
    """A strategy that needs more model calls than ReAct says so in its `steps` attribute."""
    return getattr(strategy, "steps", DEFAULT_STEPS)


def __getattr__(attribute: str) -> Any:
    """Each is loaded on first use."""
    for name, class_name in _CLASSES.items():
        if class_name == attribute:
            return getattr(import_module(f"{__name__}.{name.replace('-', '_')}"), class_name)
    raise AttributeError(f"module {__name__!r} has no attribute {attribute!r}")

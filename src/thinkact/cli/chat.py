"""`thinkact chat`."""

from thinkact.cli import options
from thinkact.cli.recipe import Recipe


def chat(
    model: options.Model = None,
    agent: options.AgentFile = None,
    tools: options.Tools = None,
    strategy: options.Strategy = None,
    protocol: options.Protocol = None,
    instructions: options.Instructions = None,
    max_steps: options.MaxSteps = None,
    store: options.Store = None,
    session: options.Session = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    """Talk with an agent. From a pipe, each line is a turn."""
    from thinkact.cli.chat_loop import Chat  # no other command should wait for Markdown to load

    recipe = Recipe(agent, model, tools, strategy, protocol, instructions, max_steps, store)
    Chat(recipe, session, as_json=as_json, quiet=quiet).hold()

"""Other agent libraries, to measure against. None is a dependency: each has its own environment."""

import os
import subprocess
import venv

PACKAGES = {
    "agno": ("agno", "openai"),
    "langchain": ("langchain", "langchain-openai"),
    "langgraph-sqlite": (
        "langchain",
        "langchain-openai",
        "langgraph",
        "langgraph-checkpoint-sqlite",
    ),
    "openai-agents": ("openai-agents",),
    "overhead-server": ("msgspec", "uvloop"),
    "pydantic-ai": ("pydantic-ai-slim[openai]",),
    "smolagents": ("smolagents[openai]",),
}
NO_TELEMETRY = {
    "AGNO_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def peer_python(name):
    """The Python that has this peer, installed under the user's cache folder on first use."""
    import platformdirs

    folder = platformdirs.user_cache_path("thinkact") / "bench" / name
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES[name]], check=True)
        (folder / "ready").touch()
    return python

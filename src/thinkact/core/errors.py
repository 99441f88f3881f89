"""Every error that thinkact raises. Each message names the cause and the remedy."""


class ThinkactError(Exception):
    """The base of thinkact's errors."""


class UsageError(ThinkactError, ValueError):
    """The caller asked for something that cannot work, such as an unknown model."""


class SetupError(ThinkactError):
    """Something that a feature needs is missing or could not be prepared."""


class ToolError(ThinkactError):
    """Raised by a tool to give the model this message as it stands, with no exception name."""


class Refuse(ThinkactError):
    """Raised by a hook. A refused tool call is an observation; a refused model call, the end."""


class StoreError(ThinkactError):
    """The store cannot be opened, read or written."""


class RunBusy(StoreError):
    """Another live process is driving this run."""


class RunNotFound(UsageError):
    """The store has no run with this id."""


class Diverged(ThinkactError):
    """The code took another path than the one in the run's journal."""


class Unusable(ThinkactError):
    """The model was told what was wrong with its reply, and did no better."""


class ModelError(ThinkactError):
    """A model call failed, and sending it again would not help."""


class Transient(ModelError):
    """A failure that may pass: a rate limit, an overload, a stream that broke off."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Overflow(ModelError):
    """The request does not fit the context window, whose size in tokens is `window` if stated."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class ToolsRefused(ModelError):
    """The server does not take native tool calls for this model."""

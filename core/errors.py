"""The two ways in which the engine stops on purpose."""

OUT_OF_MEMORY = "Memory ran out. Lower --max-per-class, or leave classes out with --exclude."


class Refusal(Exception):
    """The input cannot be used. The message is one line: the cause, and what to do."""


class Cancelled(Exception):
    """The work was stopped through its `Progress`."""


def reason(error: BaseException) -> str:
    """What went wrong, as a phrase to quote in a one-line message."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text.strip().partition("\n")[0] or type(error).__name__

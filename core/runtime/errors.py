"""The ways in which the engine stops on purpose."""

import errno
import os

OUT_OF_MEMORY = "Memory ran out. Lower --max-per-class, or leave classes out with --exclude."


class Refusal(Exception):
    """The input cannot be used. The message is one line: the cause, and what to do."""


class Question(Refusal):
    """The input can be read in several ways. A window asks; a command line names the flag."""

    def __init__(self, message: str, prompt: str, setting: str, answers: dict[str, str]) -> None:
        super().__init__(message)
        self.prompt, self.setting, self.answers = prompt, setting, answers
        """`answers` are the values that the setting may take, by the words that offer them."""


class WouldLoseWork(Refusal):
    """Saving would overwrite work that the project in hand does not have."""


class Cancelled(Exception):
    """The work was stopped through its `Progress`."""


def is_held(error: BaseException) -> bool:
    """Whether Windows may have refused because the file is open in another program.

    To a rename onto such a file it answers only "Access is denied", which is number 5.
    """
    number = getattr(error, "winerror", None)
    return number in (32, 33) or (number == 5 and getattr(error, "filename2", None) is not None)


def reason(error: BaseException) -> str:
    """What went wrong, as a phrase to quote in a one-line message."""
    if is_held(error):
        return "another program has it open. Close it there, and try again"
    if isinstance(error, OSError) and error.errno == errno.EINVAL and "*" in str(error.filename):
        return os.strerror(errno.ENOENT)  # That is how Windows answers an unmatched wildcard.
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text.strip().partition("\n")[0] or type(error).__name__


def message_of(error: OSError) -> str:
    """One line for a refusal by the system that nothing nearer to it has put into words."""
    return f"{error.filename or 'The output'} cannot be used: {reason(error)}."


def how_to_add(extra: str) -> str:
    return (
        f"In a clone of the program, run: ./run install {extra} "
        f'(or give ".[{extra}]" to uv, pipx or pip)'
    )

"""The entry point. It imports the engine and Qt only once a command needs them."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from core.runtime.errors import OUT_OF_MEMORY, Refusal, message_of, reason
from core.settings import Settings
from explorer.commands import curating, desktop, exporting, learning, papers, updating, using
from explorer.commands.options import Jobs, Scheduler, takes_settings

app = typer.Typer(
    help="Learn how the classes of an image folder relate, see it, and classify through it.\n\n"
    "With no command, or with just a folder, an .npz or a project, it opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@takes_settings
def window(
    context: typer.Context,
    settings: Settings,
    path: Annotated[Path | None, typer.Argument(help="What to open; else the sample.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Open the window. This is what happens when no command is given."""
    from explorer.window.application import show_window

    if path and not path.exists():
        raise Refusal(f"{path} is neither a command nor a folder or file. See --help.")
    source = context.get_parameter_source("features")
    ask = source is None or source.name == "DEFAULT"
    raise typer.Exit(show_window(path, settings, jobs, scheduler, ask))


COMMANDS = (
    window,
    learning.scan,
    learning.train,
    learning.sweep,
    curating.discover,
    curating.add,
    curating.label,
    updating.update,
    using.classify,
    exporting.export,
    using.findings,
    papers.experiment,
    papers.paper,
    papers.fetch,
    desktop.desktop_entry,
)
_NAMED = {command.__name__.replace("_", "-"): command for command in COMMANDS}
for name, command in _NAMED.items():
    app.command(name)(command)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] not in ("-h", "--help", *_NAMED):
        arguments = ["window", *arguments]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Redirected, Windows would use its code page.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        try:
            status = app(arguments, prog_name="taxonomy-explorer", standalone_mode=False)
        finally:
            sys.stdout.flush()
    except Refusal as refusal:
        sys.exit(str(refusal).replace("\n", " "))
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
    except OSError as error:
        if not error.filename:  # Or Python would try to write what is left once more, as it ends.
            sys.stdout = io.StringIO()
        sys.exit(1 if isinstance(error, BrokenPipeError) else message_of(error))
    except typer.Abort as abort:  # It is typer's word for any EOFError.
        sys.exit(f"A file ended too early: {reason(abort.__cause__ or abort)}.")
    except typer.TyperException as error:
        print(f"{error.format_message()} See --help.", file=sys.stderr)
        sys.exit(2)
    sys.exit(status or 0)

"""Results go to standard output; progress and warnings go to standard error."""

import json
import signal
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from core.runtime.errors import Cancelled
from core.runtime.progress import Progress

if TYPE_CHECKING:
    from core.runtime.table import Table


@contextmanager
def working(
    jobs: int | None = None, scheduler: str | None = None, *, stages: bool = True
) -> Iterator[Progress]:
    """A bar on a terminal, elsewhere a line for each of the `stages`. Ctrl+C stops cleanly."""
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    terminal = sys.stderr.isatty()
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    console = Console(stderr=True, soft_wrap=True)
    # Results that come while the bar shows are printed above it, if they go to the same screen.
    bar = Bar(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
    task, announced = bar.add_task("Starting", total=None), set()

    def listen(stage: str, done: int, total: int) -> None:
        if terminal:
            bar.update(task, description=stage, completed=done, total=total or max(done, 1) * 1e6)
        elif stages and stage not in announced:
            announced.add(stage)
            warn([f"{stage}…"])

    progress = Progress(listen, jobs=jobs, scheduler=scheduler)

    def interrupt(*_: object) -> None:
        progress.cancel()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl+C does not wait.

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with bar if terminal else nullcontext():
            yield progress
    except Cancelled:
        warn(["Cancelled."])
        sys.exit(130)
    finally:
        signal.signal(signal.SIGINT, before)


def warn(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def json_entry(value: Any) -> str:
    """As `print_json` writes it within a list."""
    return json.dumps([value], indent=1, allow_nan=False)[2:-2]


class Columns:
    """Aligned, and never cut to the terminal's width: a name with a part missing is no use.

    Rows may come a part at a time. A column then widens when it must.
    """

    def __init__(self) -> None:
        self._widths: list[int] = []

    def print(self, heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        lines = rows if self._widths else [heading, *rows]
        needed = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        self._widths = list(map(max, needed, self._widths or needed))
        for line in lines:
            cells = zip(line, self._widths, strict=True)
            print("  ".join(text + " " * (room - _width(text)) for text, room in cells).rstrip())


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def print_table(table: "Table") -> None:
    from core.runtime.table import display

    Columns().print(table.columns, [[display(cell) for cell in row] for row in table.rows])
    if table.note:
        print(table.note)

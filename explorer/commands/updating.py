"""The command that has a project follow its folder, and what `train` and `discover` share of it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from core.runtime.progress import Progress
from core.settings import Settings
from explorer.commands.console import Columns, print_json, warn, working
from explorer.commands.options import OUTPUT, Jobs, Json, ProjectFile, Replace, Scheduler

if TYPE_CHECKING:
    from core.project.changes import Changes
    from core.project.project import Project


def update(
    file: ProjectFile,
    folder: Annotated[Path | None, Argument(help="Where the images are, if they moved.")] = None,
    output: Annotated[Path | None, OUTPUT] = None,
    unlabelled: Annotated[
        list[Path] | None,
        Option(metavar="SUBFOLDER", help="Take it as unlabelled, not as a class. May be repeated."),
    ] = None,
    discard: Replace = False,
    as_json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Show what has changed in a project's folder. With -o, take it in, train and save."""
    import core
    from core.project.summary import split_sentence
    from core.project.updating import updated
    from core.runtime.atomic import require_writable

    with working(jobs, scheduler) as progress:
        project = core.load(file, progress=progress)
        found = core.changes(project, folder, unlabelled or (), progress=progress)
        if not as_json:
            _print(found)
        if output:
            require_writable(output, found.scan.files() if found.scan else ())
            known, project = project.found.notes, updated(project, found, progress)
            warn(note for note in project.found.notes if note not in known)
            project.save(output, discard, progress=progress)
    if as_json:
        print_json(found.to_json())
    elif output:
        print(split_sentence(project.dataset, project.settings), f"Saved as {output}.")
    elif found:
        print("Nothing was saved: -o takes these changes in.")


def carried_over(
    output: Path | None, folder: Path, settings: Settings, progress: Progress
) -> "Project | None":
    """The folder with the work that is in `output`, trained. None if that holds none."""
    from core.project.training import up_to_date
    from core.project.updating import carried_into

    if not output or not (carried := carried_into(output, folder, settings, progress)):
        return None
    project, found = carried
    warn([f"The work in {output} is carried over; --replace would discard it."])
    warn([f"Since it was saved: {found.summary()}."] * bool(found))
    warn(
        f"{one.path} is {one.disk} on disk; your edit, {one.edit}, stays."
        for one in found.conflicts
    )
    return up_to_date(project, progress)


def _print(found: "Changes") -> None:
    if rows := found.rows():
        Columns().print(("change", "image", ""), rows)
    nothing = f"Nothing {'else ' * bool(rows)}has changed in the folder."
    print(f"In the folder: {found.summary()}." if found else nothing)
    if found.conflicts:
        print("Where the disk and an edit disagree, the edit stays.")
    if new := [name for name in found.new_folders if name not in found.settings.unlabelled]:
        print(f"New folders: {', '.join(new)}. --unlabelled takes one as having no labels.")
    sys.stdout.flush()

"""The commands that redo the papers: experiment, paper and fetch."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import resources
from core.runtime.atomic import require_writable
from core.runtime.errors import Refusal, reason
from core.settings import AUTO, NO_DOWNLOAD, Settings
from explorer.commands.console import print_json, print_table, working
from explorer.commands.options import Folder, Jobs, Json, Repeats, Scheduler, takes_settings

_NAMES = (
    "Marszałek and Schmid's ms-table1, ms-fig1, ms-fig5, ms-fig6 or ms-fig7; Griffin and Perona's "
    "gp-fig2, gp-fig3, gp-fig6, gp-fig8 or gp-fig9; or ms, gp or all."
)


@takes_settings
def experiment(
    context: Context,
    settings: Settings,
    name: Annotated[str, Argument(help=_NAMES)],
    folder: Folder = None,
    output: Annotated[Path, Option("--output", "-o", help="The folder to write to.")] = Path(
        "results"
    ),
    repeats: Repeats = 3,
    ending: Annotated[str, Option("--format", help="Of the figure: png, svg or pdf.")] = "png",
    classes: Annotated[
        list[str] | None, Option("--class", help="For ms-fig5: a class to show. May be repeated.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Redo an experiment of the papers, giving a figure and a CSV."""
    from core.experiments.catalogue import EXPERIMENTS
    from core.experiments.design import Design
    from core.project import gathering
    from explorer.qt import start_qt

    chosen = [known for known in EXPERIMENTS if name in (known, known[:2], "all")]
    if not chosen:
        raise Refusal(f"There is no experiment called {name!r}. Choose {_NAMES}")
    if ending not in ("png", "svg", "pdf"):
        raise Refusal(f"--format is png, svg or pdf, not {ending!r}.")
    start_qt(window=False)
    from explorer.exports.experiments import page_of

    if settings.features == AUTO:  # A figure of the papers must not depend on what is downloaded.
        settings = replace(settings, features=NO_DOWNLOAD)
    settings = replace(settings, group_bursts=bool(context.params["group_bursts"]))
    with working(jobs, scheduler) as progress:
        found = gathering.scan(folder or resources.SAMPLE, settings, progress=progress)
        try:
            output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(f"The folder {output} cannot be made: {reason(error)}.") from error
        for one in chosen:
            for suffix in (ending, "csv"):
                require_writable(output / f"{one}.{suffix}", found.files())
        for one in chosen:
            result = EXPERIMENTS[one](Design(found, settings, repeats, progress, classes or ()))
            features = (
                "" if one == "ms-table1" or found.vectors is not None else f", {settings.features}"
            )
            splits = (
                f"Mean and standard deviation over {repeats} splits."
                if repeats > 1
                else "One split."
            )
            subtitle = f"{found.root.name}{features}. {result.table.note or splits}"
            page_of(result, subtitle).save(output / f"{one}.{ending}")
            result.table.save(output / f"{one}.csv")
            print(output / f"{one}.{ending}", output / f"{one}.csv", sep="\n")


def paper(
    name: Annotated[str, Argument(help="ms for Marszałek and Schmid, gp for Griffin and Perona.")],
    data: Annotated[
        str, Argument(help="A folder; or caltech101 or caltech256, which are fetched.")
    ] = "caltech256",
    repeats: Repeats = 1,
    seed: Annotated[int, Option(help="One seed gives one result.")] = 0,
    as_json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run a paper's own protocol, and print our figures beside the published ones."""
    from dataclasses import replace

    from core.dataset import caltech
    from core.experiments.catalogue import PAPERS
    from core.experiments.design import Design
    from core.project import gathering

    if name not in PAPERS:
        raise Refusal(f"The paper is ms or gp, not {name!r}.")
    with working(jobs, scheduler) as progress:
        folder = (
            caltech.fetch(data, progress)
            if data in caltech.SETS and not Path(data).is_dir()
            else Path(data)
        )
        found = gathering.scan(folder, progress=progress)
        table = PAPERS[name](
            Design(found, Settings(seed=seed, group_bursts=False), repeats, progress)
        )
    if as_json:
        print_json(table.records())
    else:
        print_table(replace(table, note=f"Published: on Caltech-256. Ours: on {folder.name}."))


def fetch(name: Annotated[str, Argument(help="caltech101, caltech256, quick or best.")]) -> None:
    """Download a data set of the papers, or the models of quick or best, and print the folders."""
    from core.dataset import caltech
    from core.features.backbones import fetch_models

    with working() as progress:
        if name in ("quick", "best"):
            folders = fetch_models(Settings(features=name), progress)
        else:
            folders = [caltech.fetch(name, progress)]
    print(*folders, sep="\n")

"""A few images, with the labels that each answer to a table's `Question` would give them."""

from contextlib import suppress
from pathlib import Path

from core.curation.importing.changes import label_changes
from core.curation.importing.table import Options
from core.dataset.readers.examples import SHOWN, Examples
from core.project.project import Project
from core.runtime.errors import Question, Refusal
from core.runtime.progress import Progress


def table_examples(
    project: Project, table: Path, options: Options, question: Question, progress: Progress
) -> Examples:
    """The images are those on which the answers differ most."""
    given: dict[str, list[str]] = {}
    for answer in question.answers.values():
        asked = options.answering(question, answer)
        with suppress(Refusal):
            similar = asked.similar_names or "new"
            found = label_changes(project, table, *asked[:2], similar, progress=progress)
            new = {c.row: c.table for c in found.changes + found.conflicts if c.what == "label"}
            labels = enumerate(project.revision().labels)
            given[answer] = [new.get(row, name or "") for row, name in labels]
    kinds = {labels: row for row, labels in enumerate(zip(*given.values(), strict=True))}
    rows = [kinds[labels] for labels in sorted(kinds, key=lambda own: -len(set(own)))[:SHOWN]]
    return Examples(
        {project.found.items[row].id: project.thumbnail(row) for row in rows},
        {answer: [labels[row] for row in rows] for answer, labels in given.items()},
        {answer: len(set(labels) - {""}) for answer, labels in given.items()},
    )

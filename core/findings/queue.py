"""One queue of all that waits for a person's decision: the inbox, and what the findings doubt."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from core.dataset.edits import Revision
from core.findings.catalogue import FINDINGS
from core.findings.finding import Finding
from core.project.project import Project

EVERYTHING, INBOX, SPOT_CHECK, DUPLICATES = "everything", "inbox", "spot-check", "duplicates"
QUEUED = ("labels", "confused", DUPLICATES, "odd")
"""The findings that follow the inbox in the queue, the most useful first."""
ASKED = ("next", SPOT_CHECK)
"""The findings that ask for labels, when the user wants to give some."""
TITLES = {EVERYTHING: "Everything", INBOX: "Inbox"} | {k: one.title for k, one in FINDINGS.items()}

_LIKENESS = {"copy": "Copies", "near": "Near copies", "similar": "Very similar"}
_MOST_DESCRIBED, _MOST_ITEMS = 500, 20_000


class Batch(NamedTuple):
    """Images that are in the queue for one reason."""

    topic: str
    reason: str
    rows: Sequence[int]


def is_cheap(project: Project) -> bool:
    """Whether the queue can be found unasked. It needs every image described."""
    items = len(project.found.items)
    return items <= _MOST_ITEMS and items - len(project.collection.features.rows) <= _MOST_DESCRIBED


def queue(topic: str, found: Mapping[str, Sequence[Batch]], revision: Revision) -> list[Batch]:
    """What is still open under a topic. `found` has the `batches_of` the findings so far.

    In the whole queue an image stands under its first reason alone, though a group of duplicates
    stays whole. Pictures that are merely similar are under Duplicates only.
    """
    if topic == INBOX:
        rows = revision.inbox().tolist()
        return [Batch(INBOX, "No label yet", rows)] if rows else []
    if topic != EVERYTHING:
        return [one for batch in found.get(topic, ()) if (one := _open(batch, revision))]
    whole, seen = [], set[int]()
    for kind in (INBOX, *QUEUED):
        for batch in queue(kind, {kind: pressing(found.get(kind, ()))}, revision):
            rows = [row for row in batch.rows if kind == DUPLICATES or row not in seen]
            whole += [batch._replace(rows=rows)] * bool(rows)
            seen.update(rows)
    return whole


def pressing(batches: Sequence[Batch]) -> list[Batch]:
    """Those that need a decision, as pictures that are merely similar do not."""
    return [batch for batch in batches if batch.reason != _LIKENESS["similar"]]


def count(batches: Sequence[Batch]) -> int:
    return len({row for batch in batches for row in batch.rows})


def batches_of(kind: str, finding: Finding) -> list[Batch]:
    reasons: dict[tuple[str, object], list[int]] = {}
    groups = set()
    for record, lead in zip(finding.records(), finding.leads, strict=True):
        reason, group = TITLES[kind], record.get("group")
        if kind == "confused":
            reason = f"{record['class']} and {record['taken_for']} get mixed up"
        elif kind == "odd":
            reason = str(record["reason"]).capitalize()
        elif kind == DUPLICATES:
            if group in groups:
                continue
            groups.add(group)
            reason = _LIKENESS[str(record["kind"])]
            if record["across"] and record["kind"] != "similar":
                reason += f", across {record['across']}".replace("split", "the split")
        reasons.setdefault((reason, group), []).extend(lead.images)
    return [Batch(kind, reason, rows) for (reason, _), rows in reasons.items()]


def _open(batch: Batch, revision: Revision) -> Batch | None:
    """Duplicates are settled once only one is left, or the user has confirmed those that are."""
    kept = [row for row in batch.rows if not revision.is_left_out(row)]
    unseen = [row for row in kept if row not in revision.reviewed]
    if batch.topic == DUPLICATES:
        return batch._replace(rows=kept) if len(kept) > 1 and unseen else None
    return batch._replace(rows=unseen) if unseen else None

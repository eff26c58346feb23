"""People work in windows that crash, on a folder that others rearrange.

The model is what those people remember: "I called this photo a cat". It knows photos by a number
that is painted in them, and nothing of ids, rows, edits or journals.
"""

import hashlib
import io
import os
import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL import Image

import core
from core import Edit, Progress, Settings
from core.curation.document import Document
from core.runtime.errors import WouldLoseWork

CLASSES = "cat", "dog"
UNTOUCHED = range(100, 108)
"""Nobody moves or edits these, so that there is always something to train on."""

ONE = st.integers(0, 1000)
PLACES = st.builds("{}/{}.png".format, st.sampled_from([*CLASSES, "fox"]), st.integers(0, 3))
LABELS = st.sampled_from([*CLASSES, "owl"])


def photo(number):
    """All have one size in bytes, and differ in little."""
    file = io.BytesIO()
    Image.new("RGB", (8, 8), (number, 200 * (number % 2), 7)).save(file, "PNG", compress_level=0)
    return file.getvalue()


def number_in(file):
    with Image.open(file) as image:
        return image.getpixel((0, 0))[0]


BY_HASH = {hashlib.sha256(photo(number)).hexdigest()[:32]: number for number in range(256)}


def pick(things, which):
    return sorted(things)[which % len(things)]


@dataclass
class Person:
    document: Document
    saw_save: int
    decided: dict
    unsaved: set = field(default_factory=set)
    """The matters on which they have decided since they opened or saved."""
    before_last: dict | None = None


def shown(project):
    """What the project says has been decided."""
    revision, decided = project.revision(), {}
    for row, item in enumerate(project.found.items):
        number = BY_HASH[item.digest]
        if revision.labelled_by(row) == "user":
            decided["label", number] = revision.labels[row]
        if ("leave out image", item.id) in [(e.action, e.target) for e in revision.edits]:
            decided["out", number] = revision.is_set_aside(row) or None
    decided["name", 0] = project.annotations.names.get(CLASSES)
    return {matter: value for matter, value in decided.items() if value}


class Office(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp(dir=os.environ["TAXONOMY_EXPLORER_DATA"]))
        self.folder, self.file = self.top / "photos", self.top / "p.taxo"
        self.disk, self.outside, self.binned, self.taken = {}, set(), set(), 0
        for number in UNTOUCHED:
            self.write(f"{CLASSES[number % 2]}/keep{number}.png", number)
        for place in ("cat/0.png", "cat/1.png", "dog/0.png", "dog/1.png"):
            self.put_new(place)
        core.train(self.folder, Settings(features="colour")).save(self.file)
        self.in_file, self.saves, self.left_by_crashes = {}, 0, []
        self.people = []
        self.open()

    def teardown(self):
        for person in self.people:
            person.document.discard()
        shutil.rmtree(self.top)

    # What happens to the folder

    def write(self, place, number):
        (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / place).write_bytes(photo(number))
        os.utime(self.folder / place, (1e9, 1e9))  # As from an archive.
        if number not in UNTOUCHED:
            self.binned |= {self.disk[place]} if place in self.disk else set()
            self.disk[place] = number

    @rule(place=PLACES)
    def put_new(self, place):
        """Over whatever has that name."""
        self.taken += 1
        self.write(place, self.taken)

    @precondition(lambda self: self.disk)
    @rule(which=ONE, place=PLACES)
    def rename_or_swap(self, which, place):
        old, spare = pick(self.disk, which), self.top / "spare"
        (self.folder / place).parent.mkdir(exist_ok=True)
        (self.folder / old).rename(spare)
        number = self.disk.pop(old)
        if place in self.disk:
            (self.folder / place).rename(self.folder / old)
            self.disk[old] = self.disk[place]
        spare.rename(self.folder / place)
        self.disk[place] = number

    @precondition(lambda self: self.disk)
    @rule(which=ONE)
    def remove(self, which):
        place = pick(self.disk, which)
        (self.folder / place).unlink()
        self.binned.add(self.disk.pop(place))

    @precondition(lambda self: self.binned)
    @rule(which=ONE, place=PLACES)
    def restore(self, which, place):
        self.binned.remove(number := pick(self.binned, which))
        self.write(place, number)

    # What people do

    def person(self, who):
        return self.people[who % len(self.people)]

    def decide(self, person, matter, value, **annotations):
        document = person.document
        document.annotate(replace(document.project.annotations, **annotations))
        person.before_last = dict(person.decided)
        person.decided[matter] = value
        if value != person.before_last.get(matter):
            person.unsaved.add(matter)

    def edit(self, who, which, kind, value, action, into=""):
        person = self.person(who)
        project = person.document.project
        ids = {BY_HASH[item.digest]: item.id for item in project.found.items}
        number = pick(ids.keys() - set(UNTOUCHED), which)
        if person.decided.get((kind, number)) != value:
            edits = (*project.annotations.edits, Edit(action, ids[number], into))
            self.decide(person, (kind, number), value, edits=edits)

    @rule(who=ONE, which=ONE, label=LABELS)
    def label(self, who, which, label):
        self.edit(who, which, "label", label, "relabel", label)

    @rule(who=ONE, which=ONE, out=st.booleans())
    def leave_out_or_bring_back(self, who, which, out):
        self.edit(who, which, "out", out or None, "leave out image" if out else "bring back")

    @rule(who=ONE, name=st.sampled_from(["pets", "animals"]))
    def name_a_node(self, who, name):
        self.decide(self.person(who), ("name", 0), name, names={CLASSES: name})

    @precondition(lambda self: len(self.people) == 1 and self.people[0].before_last is not None)
    @rule()
    def undo(self):
        (person,) = self.people
        person.document.step(back=True)
        person.unsaved |= {m for m, v in person.decided.items() if person.before_last.get(m) != v}
        person.decided, person.before_last = person.before_last, None

    @rule(who=ONE, which=st.none() | ONE)
    def add(self, who, which):
        """A photo from elsewhere, or one that lies in the folder."""
        if which is None or not self.disk:
            self.taken += 1
            (file := self.top / f"{self.taken}.png").write_bytes(photo(self.taken))
        else:
            file = self.folder / pick(self.disk, which)
        person = self.person(who)
        base = person.document.project
        more, failures = core.add(base, [file])
        assert not failures
        assert person.document.adopt(more, base)
        assert number_in(file) in {BY_HASH[item.digest] for item in more.found.items}
        person.before_last = None

    @rule(who=ONE)
    def update(self, who):
        person = self.person(who)
        base = person.document.project
        assert person.document.adopt(core.update(base)[0], base)
        person.before_last, project = None, person.document.project
        there = {}
        for row, item in enumerate(project.found.items):
            number = BY_HASH[item.digest]
            if not item.missing:
                assert number_in(project.found.file(row)) == number
                there[item.path] = number, project.revision().labels[row]
        for place, number in self.disk.items():
            label = person.decided.get(("label", number))
            assert there[place][0] == number
            assert label or there[place][1] == place.split("/")[0]
        assert not core.changes(project)

    @rule(who=ONE)
    def save(self, who):
        person = self.person(who)
        try:
            self.write_file(person.document)
        except WouldLoseWork:
            assert person.saw_save != self.saves
            both = person.document.combined(Progress())
            person.document.discard()
            self.write_file(both)
            person.document, person.before_last = both, None
            mine = {matter: person.decided.get(matter) for matter in person.unsaved}
            person.decided = self.agreed(both, self.in_file, [mine])
        self.saves += 1
        self.in_file, person.saw_save, person.unsaved = dict(person.decided), self.saves, set()
        assert shown(core.load(self.file)) == {m: v for m, v in self.in_file.items() if v}

    def write_file(self, document):
        (project := document.to_save()).save(self.file)
        document.saved(project, self.file)

    @precondition(lambda self: len(self.people) < 3)
    @rule()
    def open(self):
        document = Document.open(core.load(self.file), self.file, Progress())
        decided = self.agreed(document, self.in_file, self.left_by_crashes)
        unsaved = {matter for work in self.left_by_crashes for matter in work}
        self.people.append(Person(document, self.saves, decided, unsaved))
        self.left_by_crashes = []

    @rule(who=ONE, discard=st.sampled_from([False, False, True]))
    def crash_or_discard(self, who, discard):
        self.people.remove(person := self.person(who))
        if discard:
            person.document.discard()
        else:
            self.left_by_crashes.append({m: person.decided.get(m) for m in person.unsaved})
        person.document.close()  # The system frees the locks of a process that dies.
        if not self.people:
            self.open()

    def agreed(self, document, saved, unsaved):
        """Where several people have decided one matter, it stands as one of them left it."""
        decided, seen = dict(saved), shown(document.project)
        for matter in {matter for work in unsaved for matter in work}:
            voices = [work[matter] for work in unsaved if matter in work]
            if saved.get(matter) is not None and self.saves > 1:
                voices.append(saved[matter])
            assert seen.get(matter) in voices
            decided[matter] = seen.get(matter)
        return decided

    @rule(who=ONE)
    def export(self, who):
        person, out = self.person(who), Path(tempfile.mkdtemp(dir=self.top))
        notes = " ".join(core.export_dataset(person.document.project, out))
        written = {number_in(file): file.parent.name.lstrip("~") for file in out.rglob("*.png")}
        project = person.document.project
        for row, item in enumerate(project.found.items):
            number = BY_HASH[item.digest]
            label = person.decided.get(("label", number)) or project.found.label_of(row)
            if number in self.binned:
                assert number not in written
            elif person.decided.get(("out", number)):
                assert written.get(number, "left_out") == "left_out"
            elif label and not item.missing and written[number] != label:
                assert written[number] == "left_out" and "no training image" in notes
                assert not (out / "train" / label).exists()

    @invariant()
    def every_decision_stands_on_its_own_photo(self):
        for person in self.people:
            project = person.document.project
            assert shown(project) == {m: v for m, v in person.decided.items() if v}
            assert len({item.digest for item in project.found.items}) == len(project.found.items)
            assert not person.document.journal_error


@pytest.mark.heavy
def test_no_decision_is_lost_and_none_reaches_other_pixels():
    examples = int(os.environ.get("EXAMPLES", "40"))
    # Shrinking a failure would take minutes, and thirty steps can be read.
    limits = settings(max_examples=examples, stateful_step_count=30, phases=[Phase.generate])
    run_state_machine_as_test(Office, settings=limits)

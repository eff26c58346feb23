"""Classes and Settings: what a folder holds, and how it is learned."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from core.dataset.dataset import Dataset
from core.dataset.readers.vectors import holds_vectors
from core.dataset.scan import Scan
from core.features.backbones import models_of
from core.features.estimates import OFFERED
from core.project.planning import every_class, features_account, planned_split
from core.project.summary import dataset_summary, skipped_summary
from core.runtime.table import Table
from core.settings import DEFAULT_MODEL, VOCABULARIES, WITH_VOCABULARY, Settings
from explorer.dialogs.label_source import LabelSource, ask_for_source
from explorer.dialogs.questions import NameList, ok_and_cancel
from explorer.drawing.theme import GAP, MARGIN
from explorer.state.jobs import JobRunner
from explorer.widgets.layout import column, panel, refill
from explorer.widgets.table import TableView
from explorer.widgets.text import label

_FEATURES = (
    *OFFERED, "quick+colour", "pyramid", "bag+colour", "bag", "colour",
    "pretrained+colour", "pretrained",
)  # fmt: skip
_OWN = "The folder has no labels, so no classes are listed. Those that you gave are kept."
_SKIPPED = 3  # Its tab.


class SettingsDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        path: Path,
        settings: Settings,
        known: Dataset | None = None,
    ) -> None:
        """`known` is what an open project used, to show if its folder cannot be read any more."""
        super().__init__(parent)
        self.setWindowTitle(f"Classes and Settings: {path.name}")
        self._path, self._settings, self._known = path, settings, known
        self._found: Scan | None = None
        self.runner = JobRunner(self)
        self.summary, self.hint = label(wrap=True), label(wrap=True, muted=True)
        self.report = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.report.setAccessibleName("Report")
        self.classes = NameList("Classes to train", checkable=True)
        self.skipped, self.tabs = TableView("Skipped files"), QTabWidget()
        buttons = ok_and_cancel(self, "Train")
        self.train = buttons.buttons()[0]
        more = self._form(settings)
        main = QFormLayout(horizontalSpacing=MARGIN, verticalSpacing=GAP)
        main.addRow("&Labels", self.labels.source)
        main.addRow("&Features", self.features)
        main.addRow("", self.hint)
        pages = (self.classes, "Classes"), (more, "More Settings"), (self.report, "Report")
        for page, name in (*pages, (self.skipped, "")):
            self.tabs.addTab(panel(column(page, margin=GAP)), name)
        self.tabs.setTabVisible(_SKIPPED, False)
        parts = main, (self.tabs, 1), self.summary, buttons
        self.setLayout(column(*parts, margin=MARGIN, spacing=GAP))
        self.resize(560, 680)
        self.runner.changed.connect(self._show_progress)
        self.runner.refused.connect(self._show_refusal)
        self.runner.crashed.connect(self._show_refusal)
        self.classes.list.itemChanged.connect(self._summarise_soon)
        self.finished.connect(self.runner.close)
        self._scan()

    def _form(self, settings: Settings) -> QFormLayout:
        def number(value: int | None, most: int, unset: str) -> QSpinBox:
            box = QSpinBox(minimum=0 if unset or not value else 1, maximum=most)
            box.setKeyboardTracking(False)
            box.setSpecialValueText(unset)
            box.setValue(value or 0)
            box.valueChanged.connect(self._summarise_soon)
            return box

        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._summarise)
        self.features, self.vocabulary = QComboBox(), QComboBox()
        for name in dict.fromkeys([*_FEATURES, settings.features]):
            self.features.addItem(OFFERED.get(name, (name,))[0], name)
        self.features.setCurrentIndex(self.features.findData(settings.features))
        self.features.currentIndexChanged.connect(self._summarise_soon)
        self.vocabulary.addItems(VOCABULARIES)
        self.vocabulary.setCurrentText(settings.vocabulary)
        self.model = QLineEdit(settings.model)
        self.model.setToolTip("A folder that holds the model or, for pretrained, a name on the hub")
        self.model.textEdited.connect(self._summarise_soon)
        self.words = number(settings.words, 20_000, "usual")
        self.class_depth = number(settings.class_depth, 32, "the folders that hold images")
        self.class_depth.valueChanged.connect(self._scan)
        self.per_class = number(settings.train_per_class, 100_000, "about 70%")
        self.cap = number(settings.max_per_class, 1_000_000, "")
        self.seed = number(None, 2**31 - 1, "")
        self.seed.setValue(min(settings.seed, 2**31 - 1))
        self.bursts = QCheckBox("Keep each scene on one side")
        self.bursts.setChecked(bool(settings.group_bursts))
        self.bursts.toggled.connect(self._summarise_soon)
        self.per_class.valueChanged.connect(lambda count: self.bursts.setChecked(not count))
        self.split_by = QComboBox()
        self.split_by.addItem("no column")
        self._offer_columns([], settings.split_by)
        self.split_by.activated.connect(self._summarise_soon)
        self.labels = LabelSource(self, settings)
        self.labels.changed.connect(self._scan)
        form = QFormLayout(horizontalSpacing=MARGIN, verticalSpacing=GAP)
        for name, widget in (
            ("&Image column", self.labels.image_column),
            ("Label &column", self.labels.label_column),
            ("&Model", self.model),
            ("&Words", self.words),
            ("&Vocabulary", self.vocabulary),
            ("Class &depth", self.class_depth),
            ("T&raining images a class", self.per_class),
            ("M&ost images a class", self.cap),
            ("&Seed", self.seed),
            ("S&plit by", self.split_by),
            ("", self.bursts),
        ):
            form.addRow(name, widget)
        return form

    def _offer_columns(self, columns: list[str], chosen: str | None) -> None:
        refill(self.split_by, dict.fromkeys(filter(None, [*columns, chosen])), chosen, kept=1)

    def settings(self) -> Settings:
        exclude = self._settings.exclude
        if self._found:
            kept = set(self.classes.checked())
            exclude = tuple(name for n, name in enumerate(self._found.counts) if n not in kept)
        return replace(
            self.labels.applied_to(self._settings),
            features=self.features.currentData(),
            model=self.model.text().strip() or DEFAULT_MODEL,
            words=max(self.words.value(), 2) if self.words.value() else None,
            vocabulary=self.vocabulary.currentText(),
            class_depth=self.class_depth.value() or None,
            train_per_class=self.per_class.value() or None,
            max_per_class=self.cap.value(),
            seed=self.seed.value(),
            group_bursts=self.bursts.isChecked(),
            split_by=self.split_by.currentData(),
            exclude=exclude,
            first_classes=None,
        )

    def _scan(self) -> None:
        self._found = None
        self.train.setEnabled(False)
        work = partial(every_class, self._path, self.settings(), self._settings, self._known)
        self.runner.run(work, lambda result: self._list(*result))

    def _list(self, found: Scan, kept: set[str]) -> None:
        if question := found.question:
            self._show_refusal(question.prompt)
            ask_for_source(self, self._path, self.settings(), question, self.labels.change_to)
            return
        self._found = found
        self._offer_columns(list(found.metadata), self.split_by.currentData())
        names = [f"{name}  ({count:,})" for name, count in found.counts.items()]
        self.classes.offer(names, {n for n, name in enumerate(found.counts) if name in kept})
        self._summarise()

    def _summarise_soon(self) -> None:
        """Train waits from now, or it would be offered and then withdrawn under the pointer."""
        self.train.setEnabled(False)
        self._soon.start()

    def _summarise(self) -> None:
        settings, images = self.settings(), not holds_vectors(self._path)
        self.hint.setText(features_account(settings) if images else "")
        names = set(settings.representations)
        self.model.setEnabled("pretrained" in names or bool(models_of(settings)))
        self.words.setEnabled(bool(WITH_VOCABULARY & names))
        self.vocabulary.setEnabled("pyramid" in names)
        for widget in (self.features, self.class_depth, self.bursts, self.labels.source):
            widget.setEnabled(images)
        if self._found:
            self.train.setEnabled(False)
            work = partial(planned_split, self._found, settings, self._known is None)
            self.runner.run(work, partial(self._show, True))

    def _show(self, can_train: bool, dataset: Dataset) -> None:
        labelled_here = self._known and self._known.classes and not dataset.classes
        self._tell(*[_OWN] * bool(labelled_here), *dataset_summary(dataset, self.settings()))
        self.tabs.setTabText(_SKIPPED, f"Skipped ({len(dataset.skipped):,})")
        self.tabs.setTabVisible(_SKIPPED, bool(dataset.skipped))
        self.skipped.present(Table("Skipped", ("File", "Reason"), dataset.skipped))
        self.train.setEnabled(can_train and not self._soon.isActive())

    def _tell(self, *lines: str) -> None:
        self.summary.setText(lines[0])
        self.report.setPlainText("\n\n".join(lines))

    def _show_progress(self) -> None:
        stage, done, total = self.runner.status
        if self.runner.busy and not self._found:
            self._tell(f"{stage or 'Reading'}… " + (f"{done / total:.0%}" if total else ""))

    def _show_refusal(self, text: str) -> None:
        if self._known and not self._found:
            self._show(False, self._known)
            self._tell(text, *dataset_summary(self._known, self.settings()))
        else:
            self._tell(text, *skipped_summary(self._found.skipped if self._found else ()))

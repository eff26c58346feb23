"""Filling in the operating points in the background, nearest the sliders first."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from core.evaluation.tradeoff import Outcome, Point
from core.hierarchy.graph import Hierarchy
from core.model.fit import shape_of
from core.model.methods import GROUPS_METHOD
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import FLAT, Choice
from explorer.state.jobs import JobRunner

_REST = 400  # Milliseconds. While a slider moves, the cores are left to the views and its point.


class _Task(NamedTuple):
    kind: str
    choice: Choice


class Points(QObject):
    """Knows what has been measured, so that moving a slider is a look-up."""

    measured = Signal()
    grown = Signal()
    """A hierarchy, or the top of one, has been built."""
    calibrated = Signal()
    rested = Signal()
    """The sliders have stopped moving."""

    def __init__(
        self, parent: QObject, runner: JobRunner, project: Callable[[], Project | None]
    ) -> None:
        super().__init__(parent)
        self.runner = runner
        self._project = project
        self.overlays: frozenset[str] = frozenset()
        self.wants_confidence = False
        """Whether an image is on show, which puts calibration ahead of the sweep."""
        self.remaining = 0
        self._choice = FLAT
        self._tops: dict[Choice, Hierarchy] = {}
        self._done: set[_Task] = set()
        self._running: _Task | None = None
        self._paused = False
        self._moving = QTimer(self, singleShot=True, interval=_REST)
        self._moving.timeout.connect(self.advance)
        self._moving.timeout.connect(self.rested)

    @property
    def is_moving(self) -> bool:
        return self._moving.isActive()

    @property
    def project(self) -> Project | None:
        return self._project()

    def start(self, top: Hierarchy | None) -> None:
        """For another classifier, or none."""
        self.runner.cancel()
        self._moving.stop()
        self._paused, self._done = False, set()
        if not (top and (project := self.project)):
            return
        self._tops = {shape_of(project.choice): top}
        self.overlays = frozenset(m for m in self.overlays if not project.why_unavailable(m))
        self._choice = project.choice
        self.advance()

    def regroup(self) -> None:
        """The user's groups have changed, and with them all that was known of their method."""
        if project := self.project:
            self.runner.cancel()
            self._done = {task for task in self._done if task.choice.method != GROUPS_METHOD}
            self._tops = {c: top for c, top in self._tops.items() if c.method != GROUPS_METHOD}
            self.overlays = frozenset(m for m in self.overlays if not project.why_unavailable(m))
            self._choice = project.choice
            self.advance()
            self.measured.emit()

    def of_own_groups(self) -> Choice | None:
        """The point that sets the user's groups against the one in use, if they have made any."""
        project = self.project
        if not project or not project.annotations.groups or project.why_unavailable(GROUPS_METHOD):
            return None
        if self._choice.method == GROUPS_METHOD:
            return self._choice
        return Choice(GROUPS_METHOD, None, self._choice.depth or None, 1.0)

    def want(self, choice: Choice) -> None:
        """Have this point next. Work on the same hierarchy is not thrown away for it."""
        self._choice, running = choice, self._running
        building = running and running.kind in ("point", "top") and shape_of(running.choice)
        if building not in (FLAT, shape_of(choice)):
            self.runner.cancel()
        self._moving.start()
        self.advance()

    def overlay(self, methods: frozenset[str]) -> None:
        self.overlays, self._paused = methods, False
        self.advance()
        self.measured.emit()

    def close(self) -> None:
        self._moving.stop()

    def pause(self) -> None:
        """Stop sweeping. Points that the sliders ask for are still measured."""
        self._paused = True
        self.runner.cancel()

    def outcome(self, choice: Choice) -> Outcome | None:
        return self.project.measured(choice) if self.project else None

    def all(self) -> list[Point]:
        return self.project.measured_points() if self.project else []

    def hierarchy(self, choice: Choice) -> tuple[Hierarchy | None, bool]:
        """As much of the hierarchy as there is yet, and whether that is all of it."""
        whole = self.project.built(choice) if self.project else None
        return (whole, True) if whole else (self._tops.get(shape_of(choice)), False)

    def advance(self) -> None:
        if self.runner.busy or not self.project:
            return
        tasks = dict.fromkeys(self._tasks(self.project))
        waiting = [task for task in tasks if not self._is_done(task)]
        self.remaining = len(waiting)
        self._running = task = waiting[0] if waiting else None
        if task:
            finish = partial(self._finish, task)
            self.runner.run(self._work(self.project, task), finish, partial(finish, None))

    def _tasks(self, project: Project) -> Iterator[_Task]:
        choice = self._choice
        yield from (_Task("top", shape_of(choice)), _Task("point", FLAT), _Task("point", choice))
        if self.is_moving:
            return
        if own := self.of_own_groups():
            yield _Task("point", own)
        if project.applied:
            yield from (_Task("original", FLAT), _Task("original", choice))
        if self.wants_confidence:
            yield from (_Task("calibration", choice), _Task("calibration", FLAT))
        if self._paused:
            return
        method = project.method(choice.method)

        def grid(name: str, fraction: float | None = None) -> list[Choice]:
            own = choice if name == choice.method else FLAT
            grid = project.method(name).grid(fraction)
            return [replace(one, closer=own.closer, meaning=own.meaning) for one in grid]

        others = sorted(grid(choice.method, choice.branch_fraction or 1), key=self._distance)
        if method.dial != "depth":
            others = [replace(other, depth=choice.depth) for other in others] + others
        yield from (_Task("top", shape_of(other)) for other in others)
        yield from (_Task("point", other) for other in others if other.alpha == choice.alpha)
        yield from (_Task("calibration", FLAT), _Task("calibration", choice))
        yield from (_Task("point", other) for other in others)
        for name in (*sorted(self.overlays), choice.method):
            yield from (_Task("point", other) for other in grid(name))

    def _distance(self, other: Choice) -> tuple[float, float]:
        depths = [99 if choice.depth is None else choice.depth for choice in (other, self._choice)]
        return abs((other.alpha or 0) - (self._choice.alpha or 0)), abs(depths[0] - depths[1])

    def _is_done(self, task: _Task) -> bool:
        if task in self._done:
            return True
        if task.kind == "top":
            return self.hierarchy(task.choice)[0] is not None
        return task.kind == "point" and self.outcome(task.choice) is not None

    def _work(self, project: Project, task: _Task) -> Callable[[Progress], object]:
        def point(progress: Progress) -> None:
            project.hierarchy(task.choice, progress)
            project.outcome(task.choice, progress)

        works: dict[str, Callable[[Progress], object]] = {
            "top": partial(project.opening, task.choice),
            "point": point,
            "calibration": partial(project.predictor, task.choice),
            "original": partial(project.on_original_labels, task.choice),
        }
        return works[task.kind]

    def _finish(self, task: _Task, result: object) -> None:
        self._done.add(task)
        if isinstance(result, Hierarchy):
            self._tops[task.choice] = result
        self.advance()
        if task.kind in ("top", "point") and shape_of(task.choice) == shape_of(self._choice):
            self.grown.emit()
        if task.kind != "top":
            (self.calibrated if task.kind == "calibration" else self.measured).emit()

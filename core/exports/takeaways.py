"""The things that leave a project whole, under the names that `export --view` gives them."""

from dataclasses import dataclass
from pathlib import Path

from core.exports.dataset.forms import export_dataset
from core.exports.model import export_model
from core.exports.predictions import write_predictions
from core.exports.report.page import Draw, export_report
from core.features.inputs import Failure
from core.project.project import Project
from core.runtime.progress import Progress


@dataclass(frozen=True)
class Takeaway:
    view: str
    """`dataset`, `model`, `predictions` or `report`."""
    layout: str = "classes"
    link: bool = False
    all_images: bool = False
    asked: tuple[Path | Failure, ...] = ()
    """The files that were dropped on the window, for the predictions."""
    draw: Draw | None = None
    """For the report."""

    def save(self, project: Project, path: Path, progress: Progress) -> list[str]:
        """It returns what the user should know of the result."""
        if self.view == "dataset":
            return export_dataset(
                project, path, layout=self.layout, link=self.link, progress=progress
            )
        if self.view == "model":
            return export_model(project, path, all_images=self.all_images, progress=progress)
        if self.view == "predictions":
            return write_predictions(project, path, self.asked, progress)
        return export_report(project, path, draw=self.draw, progress=progress)

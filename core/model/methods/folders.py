"""The user's own taxonomy."""

from core.hierarchy.folders import folder_tree
from core.hierarchy.graph import Hierarchy
from core.model.methods.method import Method
from core.runtime.progress import Progress
from core.settings import Choice


class Folders(Method):
    name = "folders"
    title = "My groups"
    summary = "Your own groups or nested folders, as a tree"
    follows_groups = True

    def why_unavailable(self) -> str:
        if any(self.parents):
            return ""
        return "folders needs classes in groups or nested folders, and these lie side by side."

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return folder_tree(self.parents, self.shared_fit.class_means(progress), progress)


METHOD = Folders

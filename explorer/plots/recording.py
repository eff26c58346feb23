"""Some painting, kept for later."""

from collections.abc import Callable

from PySide6.QtGui import QPainter

Step = Callable[[QPainter], None]

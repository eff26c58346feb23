"""Importing a large library only when it is needed, from whichever thread needs it."""

import threading

IMPORTING = threading.RLock()
"""Held around every late import of SciPy or scikit-learn. Their modules import each other in
circles, so two threads that begin at different ends meet half-made ones, and fail for good."""

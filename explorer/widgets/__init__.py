"""Building blocks for dialogs and views. They know nothing of a project."""

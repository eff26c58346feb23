"""The main window, with its menus, its documents and what is dropped on it."""

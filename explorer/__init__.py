"""The application: the command line, and the window with its views."""

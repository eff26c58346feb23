"""The project file, and exports that need no drawing."""

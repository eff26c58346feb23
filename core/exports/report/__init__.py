"""A project as one HTML page, for someone who does not have the program."""

"""Taking the labels, parts and groups of a table into a project."""

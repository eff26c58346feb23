"""The data set, with every edit applied: as a table, as folders, or in its own form."""

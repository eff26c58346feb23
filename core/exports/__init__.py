"""A project's results in the formats that other programs read."""

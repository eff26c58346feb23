"""From labelled vectors to any cascade, by any method."""

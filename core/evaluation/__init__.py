"""How well it works, at what cost, and where it goes wrong."""

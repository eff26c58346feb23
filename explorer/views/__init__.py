"""Widgets that show the state and report what the user does. They never call each other."""

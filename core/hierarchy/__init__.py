"""Hierarchies of class sets, and the ways of building them. No classifiers live here."""

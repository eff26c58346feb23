"""What a curator wants to know about a project: one file for each kind."""

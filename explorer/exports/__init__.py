"""Views and experiments as pages and files."""

"""The collection, the project that every front end holds, and the way to one."""

"""The commands of the command line. Each imports the engine only when it runs."""

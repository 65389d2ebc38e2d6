"""One `me` command a file. Each imports the engine only when it runs, to keep `me --help` quick."""

"""One module a command, each with `add_arguments(parser)` and `run(args)`, which returns the exit code."""

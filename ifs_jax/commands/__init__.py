"""What each subcommand of `ifs-jax` does. Each module's `run` returns the exit status."""

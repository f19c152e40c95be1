"""The subcommands. Only these print or exit."""

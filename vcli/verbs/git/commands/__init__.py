"""The subcommands. Each module is imported when one of its own is first used."""

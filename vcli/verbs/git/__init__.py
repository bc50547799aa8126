"""git, in memory. `command` names the module of each subcommand."""

"""The one agent that the commands and a file of custom verbs have in common, whichever is `__main__`."""

from vcli.cli.interactive import Agent

agent: Agent | None = None

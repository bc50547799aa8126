"""The one agent that the commands and a file of custom verbs have in common, whichever is `__main__`."""

from vcli.agent.agent import Agent

agent = Agent(name="llm")

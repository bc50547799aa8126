"""The Agent that vcli exports: that of the room below, with a way into the REPL."""

from vcli.agent import agent


class Agent(agent.Agent):
    __doc__ = agent.Agent.__doc__

    def run(self, takes_tasks: bool = False) -> int:
        """The REPL, on the process's stdin and stdout. Gives the exit status.

        A line is a command, or with `takes_tasks` a task.
        """
        from vcli.cli.repl.repl import Repl

        return Repl(self, takes_tasks).run()


shared: Agent | None = None  # what the commands and a file of custom verbs have in common, whichever is `__main__`

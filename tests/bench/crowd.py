"""Hundreds of shells and of agents at once, in one process."""

import asyncio
import re

from tests.agent.servers import Server
from tests.bench.measuring import head, in_new_process, megabytes, row, timed
from vcli import Agent, Shell

SHELLS, AGENTS, STEPS = 200, 500, 5


def main(options):
    head("At once", "Right", "Seconds", "Peak MB")
    row(f"{SHELLS} shells, each `sleep 1`", *in_new_process(measure_shells))
    server = Server(model)
    row(f"{AGENTS} agents, {STEPS} steps each", *in_new_process(measure_agents, server.url))
    server.stop()


def model(seen):
    """Has the agent's own number appended to a file at each step but the last, where it answers with the file."""
    task = max(at for at, turn in enumerate(seen.turns) if turn["content"].startswith("Task:"))
    if len(seen.turns) - task < 2 * STEPS - 1:
        return f"CMD: echo {re.search('[0-9]+', seen.turns[task]['content'])[0]} >> log; paste -sd+ log | bc"
    return f"DONE: {seen.last.split()[0]}"


def _together(count, is_right):
    async def everything():
        return sum(await asyncio.gather(*map(is_right, range(count))))

    seconds, right = timed(lambda: asyncio.run(everything()))
    return right, seconds, megabytes("VmHWM")


def measure_shells():
    async def is_right(number):
        return (await Shell().run_async(f"sleep 1; echo {number}")).stdout == f"{number}\n"

    return _together(SHELLS, is_right)


def measure_agents(endpoint):
    async def is_right(number):
        outcome = await Agent(endpoint=endpoint, model="m").ask_async(f"add up {number}")
        return (outcome.answer, outcome.steps) == (str(number * (STEPS - 1)), STEPS)

    return _together(AGENTS, is_right)

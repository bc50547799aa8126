"""What a step costs in CPU time, early and late in a task of 1,000 steps."""

import tempfile
from itertools import pairwise
from statistics import mean, median
from time import process_time
from unittest import mock

from tests.agent.servers import Server
from tests.bench.measuring import head, in_new_process, row
from vcli import Agent, Limits
from vcli.model.client import Client
from vcli.model.dialect import Dialect

STEPS, AROUND = 1050, 50
KINDS = {
    "With a state": (True, False),
    "Without": (False, False),
    "Without, and sending two messages": (False, True),  # a long request empties the processor's caches
}


def main(options):
    """Means, so that the state's occasional rewrites count."""
    head("CPU ms a step, but for the request", f"Steps 10 to {10 + 2 * AROUND}", "Steps 950 to 1,050", "Ratio")
    for name, settings in KINDS.items():
        runs = []
        for _ in range(5):
            server = Server(*(f"CMD: echo {n} >> log; seq {n} {n + 40}" for n in range(STEPS)), "DONE: ok")
            runs.append(in_new_process(measure, server.url, *settings))
            server.stop()
        ratio = median(late / early for early, late in runs)
        row(name, *map(median, zip(*runs, strict=True)), ratio)


def measure(endpoint, has_state, is_cut):
    on_requests, marks = 0, []

    def left_out(method):
        def call(*arguments):
            nonlocal on_requests
            began = process_time()
            result = method(*arguments)
            on_requests += process_time() - began
            return result

        return call

    def body(*arguments, whole=Dialect.body):
        request = whole(*arguments)
        return request | {"messages": request["messages"][-2:]} if is_cut else request

    def mark(event):
        if event["type"] == "command":
            marks.append(1000 * (process_time() - on_requests))

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(Dialect, "body", left_out(body)),
        mock.patch.object(Client, "_exchange", left_out(Client._exchange)),
    ):
        state = f"{folder}/state" if has_state else None
        agent = Agent(endpoint=endpoint, model="m", state=state, limits=Limits(steps=STEPS + 1))
        assert agent.ask("count", on_event=mark).answer == "ok"
    costs = [after - before for before, after in pairwise(marks)]
    return mean(costs[10 : 10 + 2 * AROUND]), mean(costs[-2 * AROUND :])

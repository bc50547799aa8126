"""Scores a model on small tasks: twelve that vcli was tuned on, and 24 that are held out.

    python -m tests.bench.evaluate --endpoint http://127.0.0.1:8080/v1/chat/completions --protocol text

The model is named as for the agent, by flags or variables.
"""

import argparse
import json

from tests.bench.tasks import SETS
from vcli import Agent, Limits


def attempt(task, steps, verbose, **settings):
    """Whether the model solves the task, and the outcome."""
    agent = Agent(files=task.files, limits=Limits(steps=steps), **settings)
    if task.setup and (prepared := agent.shell.run(f"(set -e\n{task.setup}\n)")).status:
        raise SystemExit(f"{task.name}: its set-up failed: {prepared.stderr}")
    outcome = agent.ask(task.text, on_event=show if verbose else None)
    if outcome.reason in ("settings", "cancelled") or (outcome.reason == "provider" and not outcome.steps):
        raise SystemExit(outcome.error)
    return outcome.reason == "done" and bool(task.judge(outcome.answer, agent.shell)), outcome


def show(event):
    if event["type"] in ("reply", "output", "correction"):
        print("   ", json.dumps(event), flush=True)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--endpoint")
    parser.add_argument("--model")
    parser.add_argument("--protocol", choices=["text", "tool"], default="text")
    parser.add_argument("--set", choices=SETS, action="append", help="by default, both")
    parser.add_argument("--param", action="append", default=[], metavar="KEY=JSON")
    parser.add_argument("--max-steps", type=int, default=6)
    parser.add_argument("--verbose", action="store_true", help="show each reply and result")
    options = parser.parse_args(argv)
    params = {key: json.loads(value) for key, value in (param.split("=", 1) for param in options.param)}
    settings = {"endpoint": options.endpoint, "model": options.model, "protocol": options.protocol, "params": params}
    return sum(score_set(name, options, settings) for name in options.set or SETS)


def score_set(name, options, settings):
    score = sent = received = 0
    for task in SETS[name]:
        solved, outcome = attempt(task, options.max_steps, options.verbose, **settings)
        score += solved
        sent += outcome.usage["input_tokens"]
        received += outcome.usage["output_tokens"]
        cost = f"{outcome.steps} steps, {outcome.usage['total_tokens']} tokens, {outcome.seconds:.0f} s"
        print(f"{'pass' if solved else 'FAIL'}  {task.name:<22}{outcome.reason:<11}{cost}", flush=True)
    print(f"{score}/{len(SETS[name])} {name} with the {options.protocol} protocol; {sent} tokens in, {received} out")
    return score


if __name__ == "__main__":
    main()

"""Start time and time per command of each back end:  python -m tests.bench.backends"""

from statistics import median
from time import perf_counter

from tests.backends import CONTAINERS, Unavailable, backend
from vcli import Shell
from vcli.host.container import ContainerError

STARTS, COMMANDS = 5, 50
SCRIPT = "seq 100 | grep 7 | wc -l"


def timed(work):
    began = perf_counter()
    result = work()
    return (perf_counter() - began) * 1000, result


def measure(settings):
    """The medians, in milliseconds. The first start, which builds the image and imports modules, is not counted."""
    starts, commands = [], []
    for _ in range(STARTS + 1):
        took, shell = timed(lambda: Shell(**settings))
        starts.append(took)
        with shell:
            for _ in range(COMMANDS):
                took, result = timed(lambda shell=shell: shell.run(SCRIPT))
                assert result.stdout == "19\n", result
                commands.append(took)
    return median(starts[1:]), median(commands)


if __name__ == "__main__":
    print(f"{'back end':10}{'start, ms':>12}{'command, ms':>14}")
    for name in ["virtual", *CONTAINERS]:
        try:
            with backend(name) as settings:
                print("{:10}{:12.2f}{:14.2f}".format(name, *measure(settings)))
        except (Unavailable, ContainerError) as reason:
            print(f"{name:10}  not run: {reason}")

"""The evaluation's twelve tasks. Each is judged by its answer, or by the files that it leaves."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Task:
    name: str
    text: str
    files: dict
    judge: Callable  # given the answer and the filesystem


def says(right, *wrong):
    """The answer has the right word, and none of the wrong ones: quoting a whole file earns nothing."""

    def has(answer, word):
        return re.search(rf"(?<![\w.]){re.escape(word)}(?!\w|\.\d)", answer, re.IGNORECASE)

    return lambda answer, fs: has(answer, right) and not any(has(answer, word) for word in wrong)


def leaves(expected):
    """Each file holds this text, give or take the last newline. None stands for no file."""

    def text(fs, path):
        return fs.read_text(path).removesuffix("\n") if fs.is_file(path) else None

    return lambda answer, fs: all(text(fs, path) == content for path, content in expected.items())


LOG = "".join(f"10:{minute:02} {'ERROR timeout' if minute % 3 == 0 else 'INFO served'}\n" for minute in range(50))
ORDERS = "item,quantity\nbolts,120\nnuts,75\nwashers,42\n"
STAFF = json.dumps([{"name": "Ines", "age": 41}, {"name": "Tomasz", "age": 58}, {"name": "Yuki", "age": 33}])

TASKS = [
    Task("count matches", "How many lines of server.log contain ERROR?", {"server.log": LOG}, says("17")),
    Task(
        "last line",
        "What is the last line of queue.txt?",
        {"queue.txt": "walnut\nalmond\npecan\ncashew\n"},
        says("cashew", "walnut"),
    ),
    Task(
        "sum a column", "What is the total of the quantity column in orders.csv?", {"orders.csv": ORDERS}, says("237")
    ),
    Task("oldest person", "Who is the oldest person in staff.json?", {"staff.json": STAFF}, says("Tomasz", "Yuki")),
    Task(
        "find a file",
        "Which file under the folder notes mentions the word giraffe?",
        {"notes/monday.txt": "a zebra\n", "notes/old/friday.txt": "a giraffe\n", "notes/sunday.txt": "an otter\n"},
        says("friday.txt", "monday.txt"),
    ),
    Task(
        "count files",
        "How many .py files are in the folder src?",
        {f"src/{name}": "" for name in "a.py b.py c.py d.py e.py f.py g.py notes.md data.csv".split()},
        says("7"),
    ),
    Task(
        "rename",
        "Rename draft.md to final.md.",
        {"draft.md": "# Plan\n"},
        leaves({"draft.md": None, "final.md": "# Plan"}),
    ),
    Task(
        "edit in place",
        "In settings.ini, change debug=true to debug=false.",
        {"settings.ini": "name=shop\ndebug=true\ncache=true\n"},
        leaves({"settings.ini": "name=shop\ndebug=false\ncache=true"}),
    ),
    Task(
        "sort and dedupe",
        "Sort the lines of cities.txt, without duplicates, into unique.txt.",
        {"cities.txt": "Oslo\nLima\nOslo\nCairo\nLima\n"},
        leaves({"unique.txt": "Cairo\nLima\nOslo"}),
    ),
    Task(
        "delete by pattern",
        "Delete the .tmp files in the folder build, and keep the others.",
        {"build/a.tmp": "a\n", "build/b.tmp": "b\n", "build/main.o": "m\n"},
        leaves({"build/a.tmp": None, "build/b.tmp": None, "build/main.o": "m"}),
    ),
    Task(
        "copy to a new folder",
        "Make a folder called backup and copy ledger.csv into it.",
        {"ledger.csv": "1,2\n"},
        leaves({"backup/ledger.csv": "1,2", "ledger.csv": "1,2"}),
    ),
    Task(
        "follow a pointer",
        "pointer.txt holds the name of another file. What is the code word in that other file?",
        {"pointer.txt": "vault.txt\n", "vault.txt": "The code word is marzipan.\n", "decoy.txt": "It is nougat.\n"},
        says("marzipan", "nougat"),
    ),
]

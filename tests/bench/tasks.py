"""The evaluation's two sets of tasks. Each is judged by its answer, or by the files that it leaves."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Task:
    name: str
    text: str
    files: dict
    judge: Callable  # given the answer and the shell
    setup: str = ""  # a script that runs first


def says(right, *wrong):
    """The answer has the right word, and none of the wrong ones: quoting a whole file earns nothing."""

    def has(answer, word):
        return re.search(rf"(?<![\w.]){re.escape(word)}(?!\w|\.\d)", answer, re.IGNORECASE)

    return lambda answer, shell: has(answer, right) and not any(has(answer, word) for word in wrong)


def leaves(expected):
    """Each file holds this text, give or take the last newline. None stands for no file."""

    def text(fs, path):
        return fs.read_text(path).removesuffix("\n") if fs.is_file(path) else None

    return lambda answer, shell: all(text(shell.fs, path) == content for path, content in expected.items())


LOG = "".join(f"10:{minute:02} {'ERROR timeout' if minute % 3 == 0 else 'INFO served'}\n" for minute in range(50))
ORDERS = "item,quantity\nbolts,120\nnuts,75\nwashers,42\n"
STAFF = json.dumps([{"name": "Ines", "age": 41}, {"name": "Tomasz", "age": 58}, {"name": "Yuki", "age": 33}])

# The corrections and AGENT.md were written with these in view.
TUNED = [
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


def prints(command, expected):
    """The command, run afterwards, prints this."""
    return lambda answer, shell: shell.run(command).stdout.removesuffix("\n") == expected


def both(first, second):
    return lambda answer, shell: first(answer, shell) and second(answer, shell)


SHOP = """sqlite3 shop.db "
create table products(name text, price integer, stock integer);
insert into products values ('kettle', 34, 5), ('toaster', 27, 0), ('blender', 61, 2), ('whisk', 4, 19);
create table sales(product text, amount integer);
insert into sales values ('kettle', 3), ('whisk', 8), ('kettle', 4), ('blender', 1), ('whisk', 6);"
"""
HISTORY = """git init -q && git config user.name Dev && git config user.email dev@example.com
echo 'retries = 3' > app.cfg && echo 'Read me' > README && git add app.cfg README && git commit -qm 'Start the project'
echo 'timeout = 9' >> app.cfg && git commit -qam 'Add a timeout'
echo 'More words' >> README && git commit -qam 'Explain the lighthouse'
"""
ACCESS = "".join(f"10.0.0.{host} GET /\n" for host in (4, 9, 4, 7, 9, 9, 2, 9, 4))
CALCULATOR = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"

# Nothing is tuned on these: no correction or wording may be written for a failure that is seen here.
HELD_OUT = [
    Task("count words", "How many words are in essay.txt?", {"essay.txt": "one two three\n" * 14}, says("42")),
    Task(
        "nth line",
        "What is on line 3 of birds.txt?",
        {"birds.txt": "wren\nheron\npuffin\nswift\nrook\n"},
        says("puffin", "wren", "rook"),
    ),
    Task(
        "nested JSON",
        "Which version of the dependency left-pad does package.json ask for?",
        {"package.json": json.dumps({"version": "4.0.2", "dependencies": {"chalk": "5.6.1", "left-pad": "1.3.7"}})},
        says("1.3.7", "5.6.1"),
    ),
    Task(
        "most frequent",
        "Which address appears most often in access.log?",
        {"access.log": ACCESS},
        says("10.0.0.9", "10.0.0.7"),
    ),
    Task(
        "largest file",
        "Which file in the folder media is the largest?",
        {"media/intro.wav": "x" * 300, "media/chorus.wav": "x" * 9000, "media/outro.wav": "x" * 40},
        says("chorus.wav", "outro.wav"),
    ),
    Task(
        "find a definition",
        "Which file under lib defines the function parse_date?",
        {"lib/cli.py": "parse_date(x)\n", "lib/util/times.py": "def parse_date(text):\n    pass\n", "lib/io.py": ""},
        says("times.py", "io.py"),
    ),
    Task(
        "append",
        "Add the line node_modules to the end of .gitignore.",
        {".gitignore": "*.log\ndist\n"},
        leaves({".gitignore": "*.log\ndist\nnode_modules"}),
    ),
    Task(
        "delete lines",
        "Remove the lines that start with # from hosts.txt.",
        {"hosts.txt": "# web\nalpha\n# data\nbeta # main\n"},
        leaves({"hosts.txt": "alpha\nbeta # main"}),
    ),
    Task(
        "replace in many",
        "Replace colour with color in every .txt file in the folder docs.",
        {"docs/a.txt": "a colour\n", "docs/b.txt": "colour on colour\n", "docs/c.md": "colour\n"},
        leaves({"docs/a.txt": "a color", "docs/b.txt": "color on color", "docs/c.md": "colour"}),
    ),
    Task(
        "mend a function",
        "The function add in calc.py subtracts by mistake. Fix it.",
        {"calc.py": CALCULATOR},
        leaves({"calc.py": CALCULATOR.replace("a - b", "a + b").removesuffix("\n")}),
    ),
    Task(
        "add a header",
        "Put the line id,name at the top of people.csv.",
        {"people.csv": "1,Ada\n2,Bo\n"},
        leaves({"people.csv": "id,name\n1,Ada\n2,Bo"}),
    ),
    Task(
        "edit JSON",
        "Set workers to 8 in config.json, and keep the rest.",
        {"config.json": '{"name": "api", "workers": 2}\n'},
        prints("jq -cS . config.json", '{"name":"api","workers":8}'),
    ),
    Task(
        "join files",
        "Join part1.txt and part2.txt, in that order, into whole.txt.",
        {"part1.txt": "first\n", "part2.txt": "second\n"},
        leaves({"whole.txt": "first\nsecond"}),
    ),
    Task(
        "move by pattern",
        "Move the .png files from the folder inbox to the folder images.",
        {"inbox/a.png": "a\n", "inbox/b.png": "b\n", "inbox/c.txt": "c\n", "images/z.png": "z\n"},
        leaves({"inbox/a.png": None, "images/a.png": "a", "images/b.png": "b", "inbox/c.txt": "c"}),
    ),
    Task(
        "SQL count",
        "How many rows does the table sales have in the SQLite database shop.db?",
        {},
        says("5"),
        SHOP,
    ),
    Task(
        "SQL maximum",
        "In the SQLite database shop.db, the table products has a name and a price. Which product costs most?",
        {},
        says("blender", "whisk"),
        SHOP,
    ),
    Task(
        "SQL sum",
        "In the SQLite database shop.db, what is the total amount in the table sales for the product whisk?",
        {},
        says("14"),
        SHOP,
    ),
    Task(
        "SQL update",
        "In the SQLite database shop.db, set stock to 12 in the table products where the name is toaster.",
        {},
        prints("sqlite3 shop.db 'select group_concat(stock) from products'", "5,12,2,19"),
        SHOP,
    ),
    Task(
        "SQL tables",
        "Which tables does the SQLite database shop.db have?",
        {},
        both(says("products"), says("sales")),
        SHOP,
    ),
    Task(
        "git last message",
        "What is the message of the latest commit in this git repository?",
        {},
        says("lighthouse", "timeout"),
        HISTORY,
    ),
    Task("git count", "How many commits does this git repository have?", {}, says("3"), HISTORY),
    Task(
        "git changed file",
        "Which tracked file has uncommitted changes in this git repository?",
        {},
        says("app.cfg", "README"),
        HISTORY + "echo 'debug = 1' >> app.cfg",
    ),
    Task(
        "git restore",
        "Use git to discard the uncommitted changes to app.cfg.",
        {},
        leaves({"app.cfg": "retries = 3\ntimeout = 9"}),
        HISTORY + "echo broken > app.cfg",
    ),
    Task(
        "git commit",
        "Commit the new file notes.txt to git, with the message: Add notes",
        {"notes.txt": "a note\n"},
        both(prints("git log -1 --format=%s", "Add notes"), prints("git show HEAD:notes.txt", "a note")),
        HISTORY,
    ),
]
SETS = {"tuned": TUNED, "held-out": HELD_OUT}

"""Jobs on a 7 MB log, 100,000 rows of CSV, 20,000 JSON objects and 1,000 source files."""

import json
import random
from functools import partial
from statistics import geometric_mean, median

from tests.bench import shells
from tests.bench.measuring import head, least, row, timed

ROUNDS = 5  # the shells take turns, since a host's speed drifts
TOP = "sort | uniq -c | sort -rn | head -1 | awk '{print $1}'"
JOBS = {
    "small-pipeline": f"grep GET small.txt | cut -d' ' -f2 | {TOP}",
    "grep-count": "grep -c 'status=500' app.log",
    "grep-regex": "grep -E 'user=u[0-9]*77 .*status=(404|500)' app.log | wc -l",
    "top-paths": f"cut -d' ' -f4 app.log | {TOP}",
    "sed-replace": "sed 's/user=u[0-9]*/user=anon/g' app.log | md5sum | cut -c1-32",
    "tr-wc": "tr a-z A-Z < app.log | wc -w",
    "sort-key": "sort -t, -k3,3n -k1,1 sales.csv | tail -1",
    "awk-group": "awk -F, '{s[$2]+=$3} END {for (k in s) print k, s[k]}' sales.csv | sort | head -2",
    "jq-select": "jq '[.[] | select(.score > 50) | .tags | length] | add' items.json",
    "grep-tree": "grep -rl 'needle_7' src | wc -l",
    "find-tree": "find src -name '*7.py' -type f | wc -l",
    "shell-loop": "t=0; for ((i=0; i<9000; i++)); do t=$((t + i % 7)); done; echo $t",
    "while-read": "n=0; head -5000 sales.csv | "
    '{ while IFS=, read -r a b c; do [ "$c" -gt 500 ] && n=$((n+1)); done; echo $n; }',
    "grep-numbered": "grep -n 'ERROR' app.log | tail -1",
    "grep-either": "grep -ciE 'warn|error' app.log",
    "grep-only": "grep -oE 'ms=[0-9]+' app.log | wc -l",
    "grep-context": "grep -B2 -A2 'u4242 ' app.log | wc -l",
    "sed-range": "sed -n '50000,50010p' app.log | md5sum",
    "sed-groups": r"sed -E 's/^([^ ]+) ([A-Z]+) .*ms=([0-9]+)$/\2 \3/' app.log | md5sum",
    "sed-delete": "sed '/INFO/d; s/ERROR/E/' app.log | wc -c",
    "awk-filter": "awk '$2 == \"ERROR\" && $5 ~ /500/ {print $3}' app.log | wc -l",
    "awk-split": "awk '{split($6, a, \"=\"); t += a[2]; if (a[2] > m) m = a[2]} END {print t, m}' app.log",
    "awk-printf": "awk -F, 'NR > 1 {printf \"%-10s %8.2f\\n\", $2, $3 / 7}' sales.csv | md5sum",
    "awk-dedup": "awk '!seen[$3]++' app.log | wc -l",
    "awk-gsub": "awk '{gsub(/[0-9]+/, \"N\"); c[$0]++} END {print length(c)}' app.log",
    "jq-group": "jq -c 'group_by(.score) | map({s: .[0].score, n: length}) | max_by(.n) | .n' items.json",
    "jq-csv": "jq -r '.[] | [.id, .score] | @csv' items.json | md5sum",
    "jq-pretty": "jq . items.json | wc -l",
    "sort-plain": "sort app.log | md5sum",
    "sort-unique": "cut -d, -f2,3 sales.csv | sort -u | wc -l",
    "diff-near": "sed '5000d; 70000s/a/b/' app.log > /tmp/b.$$; diff app.log /tmp/b.$$ | wc -l; rm /tmp/b.$$",
    "grep-tree-n": "grep -rn 'needle_12[0-9](' src --include='*.py' | wc -l",
    "find-xargs-wc": "find src -name '*.py' | xargs wc -l | tail -1",
    "find-exec": "find src/pkg1 src/pkg2 src/pkg3 -name '*.py' -exec grep -c needle_1 {} \\; | wc -l",
    "tar-round": "tar cf /tmp/t.$$ src; tar tf /tmp/t.$$ | wc -l; rm /tmp/t.$$",
    "copy-tree": "cp -r src /tmp/c.$$; ls /tmp/c.$$/* | wc -l; rm -r /tmp/c.$$",
    "for-files": 'n=0; for f in src/pkg1*/*.py; do n=$((n + $(wc -l < "$f"))); done; echo $n',
    "string-loop": 's=; for i in $(seq 3000); do x="file_$i.txt"; s+="${x%.txt}"; done; echo ${#s}',
    "function-calls": "f() { local a=$1; [[ $a =~ ^[0-9]*5$ ]] && echo $a; }; "
    "for i in {1..3000}; do f $i; done | wc -l",
}
GROWING = {
    "append to a file": "rm -f f; for ((i=0; i<N; i++)); do echo line $i >> f; done",
    "append to a variable": "s=; for ((i=0; i<N; i++)); do s+='one more line'; done",
    "make and find files": "rm -rf t; mkdir t; for ((i=0; i<N; i++)); do : > t/$i; done; find t | wc -l",
}


def data(scale):
    rng = random.Random(1)
    pick, below, rows = rng.choice, rng.randrange, range(100_000 * scale)
    items = [{"id": number, "score": below(100), "tags": ["a"] * below(4)} for number in range(20_000 * scale)]
    files = {
        "small.txt": "GET /a 200\nGET /b 404\nPOST /a 500\n" * 20,
        "app.log": "".join(
            f"2026-01-{below(28) + 1:02}T10:{below(60):02}:00Z {pick(['INFO', 'WARN', 'ERROR'])} user=u{below(5000)} "
            f"/api/v1/item/{below(300)} status={pick([200, 200, 404, 500])} ms={below(900)}\n"
            for _ in rows
        ),
        "sales.csv": "".join(f"id{number:07},region{below(40)},{below(1000)}\n" for number in rows),
        "items.json": json.dumps(items),
    }
    for number in range(1000 * scale):
        functions = (f"def needle_{below(3000)}(x):\n    return x + 1\n" for _ in range(40))
        files[f"src/pkg{number % 40}/m{number}.py"] = "".join(functions)
    return {f"{shells.HOME}/{name}": text.encode() for name, text in files.items()}


def milliseconds(run, script, answer):
    """None if any run gives a wrong answer, or none."""

    def checked():
        assert run(script).split() == answer.split()

    try:
        return 1000 * least(checked, 0.05)
    except Exception:
        return None


def side_by_side(options):
    files = data(1)
    starts = shells.installed(options.peers)
    runs = {name: start(files) for name, start in starts.items()}
    head("Job, ms", *runs)
    table = []
    for job, script in JOBS.items():
        answer = runs.get("bash", runs["vcli"])(script)
        rounds = []
        for _ in range(ROUNDS):
            if "bashkit" in runs:  # it counts its commands across scripts, and then refuses all
                runs["bashkit"] = starts["bashkit"](files)
            rounds.append([milliseconds(run, script, answer) for run in runs.values()])
        table.append([min(times) if all(times) else None for times in zip(*rounds, strict=True)])
        row(job, *table[-1])
    ratios = [[times[0] / times[at] for times in table if times[0] and times[at]] for at in range(len(runs))]
    row("vcli's time over theirs, geometric mean", *(geometric_mean(each) if each else None for each in ratios))


def growth(options):
    small, large = (shells.vcli(data(scale)) for scale in (1, 10))
    head("Job", "ms", "Ten times the size, ms", "Ratio")
    pairs = {job: (partial(small, script), partial(large, script)) for job, script in JOBS.items()}
    for job, script in GROWING.items():
        pairs[job] = [partial(shells.vcli({}), f"N={count}; {script}") for count in (10_000, 100_000)]
    for job, (once, tenfold) in pairs.items():
        # A host's speed drifts, and the best of many short runs is luckier than that of a few long ones.
        rounds = [(100 * sum(timed(once)[0] for _ in range(10)), 1000 * timed(tenfold)[0]) for _ in range(ROUNDS)]
        row(job, *map(median, zip(*rounds, strict=True)), median(long / short for short, long in rounds))

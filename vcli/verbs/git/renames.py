"""Pairs deleted files with added ones that are much alike, and scores them as git does."""

from __future__ import annotations

import re
from collections import Counter

from vcli.lib.git.objects import Entry, Withheld, is_binary
from vcli.verbs.git.changes import Pair

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.git.objects import Files
    from vcli.verbs.git.repository import Repository

WHOLE = 60_000  # the score of equal files
MOST_PAIRS = 1000 * 1000  # past this, only equal files and namesakes are paired
_PIECES = re.compile(rb"[^\n]{0,63}+\n|[^\n]{64}").findall


def find_renames(repo: Repository, pairs: list[Pair], least: int = WHOLE // 2, only: str | None = None) -> list[Pair]:
    """With `only`, just that added file is given a source."""
    gone = {pair.path: pair.old for pair in pairs if pair.old and not pair.new}
    added = {pair.path: pair.new for pair in pairs if pair.new and not pair.old and only in (None, pair.path)}
    if not gone or not added:
        return pairs
    renames: dict[str, Pair] = {}
    scorer = _Scorer(repo)

    def settle(source: str, path: str, score: int) -> None:
        renames[path] = Pair(path, gone.pop(source), added.pop(path), source, score * 100 // WHOLE)

    by_id: dict[str, dict[str, None]] = {}
    for source, entry in gone.items():
        by_id.setdefault(entry.oid, {})[source] = None
    for path, entry in list(added.items()):
        repo.budget.tick()
        same = [each for each, _ in zip(by_id.get(entry.oid, ()), range(100), strict=False)]
        if same := [each for each in same if gone[each].is_file and entry.is_file or gone[each].mode == entry.mode]:
            source = max(same, key=lambda each: _name(each) == _name(path))
            del by_id[entry.oid][source]
            settle(source, path, WHOLE)
    targets, surely = _by_unique_name(added), (least + WHOLE) // 2
    for name, source in _by_unique_name(gone).items() if least < WHOLE else ():
        if name in targets and (score := scorer.score(gone[source], added[targets[name]], surely)) >= surely:
            settle(source, targets[name], score)
    candidates = []
    for path, entry in added.items() if least < WHOLE and len(gone) * len(added) <= MOST_PAIRS else ():
        scores = [(scorer.score(old, entry, least), _name(each) == _name(path), each) for each, old in gone.items()]
        candidates += [(*best, path) for best in sorted(scores, key=lambda each: each[:2], reverse=True)[:4]]
    for score, _, source, path in sorted(candidates, key=lambda each: each[:2], reverse=True):
        if score >= least and source in gone and path in added:
            settle(source, path, score)
    sources = {pair.source for pair in renames.values()}
    return [renames.get(pair.path, pair) for pair in pairs if pair.path not in sources]


def find_origin(repo: Repository, added: Pair, before: Files, after: Files) -> Pair:
    """The file that an added one was renamed or copied from, if there is one."""
    new, scorer = added.new, _Scorer(repo)
    assert new
    sources = sorted(before)
    if same := [path for path in sources if before[path].oid == new.oid]:
        best = [(WHOLE, max(same, key=lambda path: (path not in after) + (_name(path) == _name(added.path))))]
    else:
        scores = [(scorer.score(before[path], new, WHOLE // 2), path) for path in sources]
        best = sorted(scores, key=lambda each: (each[0], _name(each[1]) == _name(added.path)), reverse=True)[:4]
    for score, path in sorted(best, key=lambda each: each[1] in after):
        if score >= WHOLE // 2:
            return Pair(added.path, before[path], new, path, score * 100 // WHOLE, path in after)
    return added


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _by_unique_name(files: dict[str, Entry]) -> dict[str, str]:
    counts = Counter(map(_name, files))
    return {_name(path): path for path in files if counts[_name(path)] == 1}


class _Scorer:
    """Counts the bytes in pieces that two files share. Git tells pieces apart by a short hash, which moves scores."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._contents: dict[Entry, bytes] = {}
        self._tallies: dict[Entry, Counter[int]] = {}
        self._hashes: dict[bytes, int] = {}

    def score(self, old: Entry, new: Entry, least: int) -> int:
        self._repo.budget.tick()
        if not (old.is_file and new.is_file):
            return 0
        small, large = sorted((len(self._read(old)), len(self._read(new))))
        if not small or large * (WHOLE - least) < (large - small) * WHOLE:
            return 0
        before, after = self._tally(old), self._tally(new)
        return sum([min(before[key], after[key]) for key in before.keys() & after.keys()]) * WHOLE // large

    def _read(self, entry: Entry) -> bytes:
        if entry not in self._contents:
            try:
                self._contents[entry] = self._repo.objects.contents(entry)
            except Withheld:
                self._contents[entry] = b""
        return self._contents[entry]

    def _tally(self, entry: Entry) -> Counter[int]:
        if entry not in self._tallies:
            data = self._read(entry)
            tally = self._tallies[entry] = Counter()
            for piece, times in Counter(_PIECES(data if is_binary(data) else data.replace(b"\r\n", b"\n"))).items():
                tally[self._hashes.get(piece) or self._hash(piece)] += times * len(piece)
        return self._tallies[entry]

    def _hash(self, piece: bytes) -> int:
        self._repo.budget.tick()
        low = high = 0
        for byte in piece:
            low, high = (low << 7 ^ high >> 25) + byte & 0xFFFFFFFF, (high << 7 ^ low >> 25) & 0xFFFFFFFF
        found = self._hashes[piece] = (low + high * 0x61 & 0xFFFFFFFF) % 107927
        return found

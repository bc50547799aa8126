"""`--stat`, `--numstat`, `--shortstat` and `--summary`."""

from __future__ import annotations

from os.path import commonprefix

from vcli.verbs.text.widths import display_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.git.changes import Pair
    from vcli.verbs.git.output.diffs import Differ
    from vcli.verbs.git.output.patches import FileDiff


def _title(differ: Differ, pair: Pair) -> str:
    """For a rename, as `src/{old => new}/file`."""
    old, new = differ.name(pair.old_path), differ.name(pair.path)
    if not pair.source or old[0] == '"' or new[0] == '"':
        return f"{old} => {new}" if pair.source else new
    start = commonprefix([old, new]).rfind("/") + 1
    shared = commonprefix([old[max(start - 1, 0) :][::-1], new[max(start - 1, 0) :][::-1]])
    end = shared.rfind("/") + 1
    middle = f"{old[start : len(old) - end]} => {new[start : len(new) - end]}"
    return f"{old[:start]}{{{middle}}}{old[len(old) - end :]}" if start or end else middle


def counts_lines(differ: Differ, files: list[FileDiff]) -> Iterator[str]:
    for file in files:
        pair, counts = file.pair, "-\t-\t" if file.is_binary else "{}\t{}\t".format(*file.counts)
        if differ.options.nulls:
            yield counts + "\0" * bool(pair.source) + differ.fields("", *filter(None, [pair.source, pair.path]))
        else:
            yield f"{counts}{_title(differ, pair)}\n"


def totals_line(files: list[FileDiff]) -> str:
    added, deleted = (sum(file.counts[side] for file in files) for side in (0, 1))
    return totals(sum(file.pair.status != "U" for file in files), added, deleted) + "\n"


def totals(count: int, added: int, deleted: int) -> str:
    text = f" {count} file{'s' * (count != 1)} changed"
    if count and (added or not deleted):
        text += f", {added} insertion{'s' * (added != 1)}(+)"
    if count and (deleted or not added):
        text += f", {deleted} deletion{'s' * (deleted != 1)}(-)"
    return text


def stat_lines(differ: Differ, files: list[FileDiff], margin: int) -> Iterator[str]:
    width, most_name, count = [*(differ.options.stat or ()), 0, 0, 0][:3]
    columns = differ.repo.call.env.get("COLUMNS", "")
    width = width or (int(columns[:6]) if columns.isdecimal() and int(columns[:6]) else 80) - margin
    shown = files[: count or None]
    titles = [_title(differ, file.pair) for file in shown]
    notes = [_note(file) for file in shown]
    most = max(sum(file.counts) for file in shown)
    digits = max(len(str(most)), 3 * any(file.is_binary for file in shown))
    width = max(width, 22 + digits)
    bar = max(most, max(map(len, notes)) - 4)
    name_width = min(max(map(display_width, titles)), most_name or 1 << 30)
    if name_width + digits + 6 + bar > width:
        bar = bar if bar <= (share := width * 3 // 8 - digits - 6) else max(share, 6)
        name_width = min(name_width, width - digits - 6 - bar)
        bar = width - digits - 6 - name_width

    def scaled(lines: int) -> int:
        return lines and 1 + lines * (bar - 1) // most

    for file, title, note in zip(shown, titles, notes, strict=True):
        if display_width(title) > name_width:
            while title and display_width(title := title[1:]) > name_width - 3:
                title = title[-name_width:]
            title = "..." + title[max(title.find("/"), 0) :]
        start = f" {title}{' ' * (name_width - display_width(title))} | "
        if note:
            yield f"{start}{' ' * (digits - 3) * file.is_binary}{note}\n"
            continue
        added, deleted = file.counts
        total = added + deleted
        if bar <= most:
            both = max(scaled(total), 2 * bool(added and deleted))
            added = scaled(added) if added < deleted else both - scaled(deleted)
            deleted = both - added
        yield f"{start}{total:{digits}} {'+' * added}{'-' * deleted}".rstrip() + "\n"
    yield " ...\n" * (len(shown) < len(files)) + totals_line(files)


def _note(file: FileDiff) -> str:
    if file.is_binary:
        return "Bin" if file.old == file.new else f"Bin {len(file.old)} -> {len(file.new)} bytes"
    return "Unmerged" if file.pair.status == "U" else ""


def summary_lines(differ: Differ, pairs: list[Pair]) -> Iterator[str]:
    for pair in pairs:
        old, new = pair.old, pair.new
        if pair.source:
            yield f" {'copy' if pair.is_copy else 'rename'} {_title(differ, pair)} ({pair.similarity}%)\n"
        if old and new and old.mode != new.mode:
            name = "" if pair.source else " " + differ.name(pair.path)
            yield f" mode change {old.mode:06o} => {new.mode:06o}{name}\n"
        elif not (old and new) and (entry := old or new):
            yield f" {'delete' if old else 'create'} mode {entry.mode:06o} {differ.name(pair.path)}\n"

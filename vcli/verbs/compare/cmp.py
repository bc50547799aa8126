"""cmp."""

from __future__ import annotations

from itertools import compress, count
from operator import ne

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.streams import BLOCK, Channel
from vcli.core.verb import verb
from vcli.fs.nodes import File
from vcli.lib.sizes import parse_size

STEP = BLOCK >> 2


def _amount(text: str) -> int:
    return int(text, 16) if text.startswith("0x") else parse_size(text)


def _skips(text: str) -> list[int]:
    first, _, second = text.partition(":")
    return [_amount(first), _amount(second or first)]


@verb(
    "cmp",
    "Find the first byte in which two files differ",
    Option("-s", "--silent", "--quiet", help="only give the status"),
    Option("-l", "--verbose", help="list every byte that differs"),
    Option("-b", "--print-bytes", help="show the bytes too"),
    Option("-i", "--ignore-initial", value="N[:N]", convert=_skips, default=(0, 0), help="skip N bytes of each"),
    Option("-n", "--bytes", value="N", convert=_amount, default=(1 << 63) - 1, help="compare at most N bytes"),
    usage="FILE [FILE [SKIP [SKIP]]]",
    failure_status=2,
)
def cmp(call: Call) -> int:
    args, options = call.args, call.options
    if options.silent and options.verbose:
        raise UsageError("options -l and -s are incompatible", 2)
    if not args or len(args) > 4:
        raise UsageError(f"extra operand '{args[4]}'" if args else "missing operand after 'cmp'", 2)
    names, skips = [*args, "-"][:2], list(options.ignore_initial)
    for side, text in enumerate(args[2:]):
        try:
            skips[side] = max(skips[side], _amount(text))
        except ValueError:
            raise UsageError(f"invalid --ignore-initial value '{text}'", 2) from None
    try:
        sources = [call.input(name) for name in names]
    except OSError:
        if options.silent:
            return 2
        raise
    if names[0] == names[1] and skips[0] == skips[1]:
        return 0
    for source, skip in zip(sources, skips, strict=True):
        while skip and (skipped := source.read(min(skip, BLOCK))):
            skip -= len(skipped)
    nodes = [None if name == "-" else call.fs.lookup(name) for name in names]
    sizes = [max(node.size - skip, 0) for node, skip in zip(nodes, skips, strict=True) if isinstance(node, File)]
    return _compare(call, sources, width=len(str(min([options.bytes, *sizes]))))


def _compare(call: Call, sources: list[Channel], width: int) -> int:
    options = call.options
    done = newlines = status = 0
    last = b""
    while size := min(STEP, options.bytes - done):
        old, new = (source.read(size) for source in sources)
        if old != new and options.silent:
            return 1
        for at in compress(count(), map(ne, old, new)) if old != new else ():
            status, pair = 1, (old[at], new[at])
            if not options.verbose:
                line = newlines + old.count(b"\n", 0, at) + 1
                shown = " is {:3o} {} {:3o} {}".format(*_described(*pair)) if options.print_bytes else ""
                call.print(f"{sources[0].name} {sources[1].name} differ: byte {done + at + 1}, line {line}{shown}")
                return 1
            template = "{0:3o} {1:4} {2:3o} {3}" if options.print_bytes else "{0:3o} {2:3o}"
            call.print(f"{done + at + 1:{width}} " + template.format(*_described(*pair)))
        shared = min(old, new, key=len)
        done, newlines, last = done + len(shared), newlines + shared.count(b"\n"), shared[-1:] or last
        if len(old) != len(new):
            line_note = f", line {newlines}" if last == b"\n" else f", in line {newlines + 1}"
            where = f"after byte {done}{line_note * (not options.verbose)}" if done else "which is empty"
            call.warn(f"EOF on {sources[len(new) < len(old)].name} {where}")
            return 1
        if not old:
            break
    return status


def _described(old: int, new: int) -> tuple[int, str, int, str]:
    return old, _visible(old), new, _visible(new)


def _visible(byte: int) -> str:
    low = byte & 127
    return "M-" * (byte > 127) + (chr(low) if 32 <= low < 127 else "^" + chr(low ^ 64))

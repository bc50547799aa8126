"""Streams and pipes, and what a verb is given."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from vcli import Agent, Limits
from vcli.core.pipe import CAPACITY, BrokenPipe, Pipe
from vcli.core.streams import BLOCK, BytesSource, Capture, Channel
from vcli.limits import Budget, Killed, LimitExceeded


def piped(pool, chunks):
    pipe = Pipe()

    def write():
        for chunk in chunks:
            pipe.write(chunk, Budget(Limits()))
        pipe.share(writers=-1)

    pool.submit(write)
    return Channel(pipe, Budget(Limits()))


@pytest.mark.parametrize("seed", range(20))
def test_any_mix_of_reads_gives_each_byte_once(seed):
    rng = random.Random(seed)
    sizes = [0, 1, 5, 100, BLOCK - 1, BLOCK + 1, 5 * CAPACITY]
    chunks = [rng.choice([b"x", b"ab\r\n", b"\xff\n\n"]) * (rng.choice(sizes) // 3) for _ in range(8)]
    with ThreadPoolExecutor(1) as pool:
        channel, parts = piped(pool, chunks), []
        reads = [channel.readline, lambda: channel.read(rng.choice(sizes[1:]))]
        reads += [lambda: next(channel.blocks(), b""), lambda: next(channel.chunks(rng.choice([-1, 7])), b"")]
        while data := rng.choice(reads)():
            kept = rng.choice([len(data), rng.randint(0, len(data))])
            channel.unread(data[kept:])
            parts.append(data[:kept])
    assert b"".join(parts) == b"".join(chunks)


def test_blocks_end_at_lines():
    with ThreadPoolExecutor(1) as pool:
        *whole, last = piped(pool, [b"a\nb", b"c" * 2 * BLOCK, b"\nd\ne"]).blocks()
    assert all(block.endswith(b"\n") for block in whole) and last == b"e"


def test_a_whole_file_is_not_copied_and_a_begun_one_comes_in_blocks():
    data = b"line\n" * BLOCK
    assert next(Channel(BytesSource(data), Budget(Limits())).chunks(-1)) is data
    begun = Channel(BytesSource(data), Budget(Limits()))
    begun.readline()
    assert max(map(len, begun.chunks(-1))) == BLOCK


def test_a_full_pipe_holds_its_writer_back():
    pipe = Pipe()
    pipe.write(bytes(CAPACITY), Budget(Limits()))
    with pytest.raises(Killed):
        pipe.write(b"more", Budget(Limits()).child(0.05))


def test_a_pipe_with_no_reader_is_broken():
    pipe = Pipe()
    pipe.share(readers=-1)
    with pytest.raises(BrokenPipe):
        pipe.write(b"a", Budget(Limits()))


def test_a_capture_keeps_what_fits_and_the_last_words():
    limits = Limits(output_bytes=3)
    capture = Capture(limits, "output_bytes")
    with pytest.raises(LimitExceeded):
        capture.write(b"abcdef", Budget(limits))
    capture.write_last(b" stopped", limits)
    assert capture.value() == b"abc stopped"


def test_a_verb_runs_commands_as_children():
    agent = Agent(files={"/data/a": "1\n"})

    @agent.cmd(stream=True)
    def outer(call):
        call.run(["sh", "-c", "cat a - ; echo $X; cd /"], stdin=b"2\n", env={"X": "3"}, cwd="/data")
        call.print(f"{call.capture(['echo', 'a'])} {call.run(['sleep', '100'], seconds=0.01)} {call.fs.cwd}")
        return call.run(["nope"])

    result = agent.shell.run("outer")
    assert result.stdout == "1\n2\n3\n(0, b'a\\n') 124 /home/user\n"
    assert (result.stderr, result.status) == ("outer: ‘nope’: No such file or directory\n", 127)

"""The tour of commands on a queue of 50, on a usual one, and on one ten times as deep."""

from collections.abc import Callable

from harness import Bench, Timing, timed
from letters import TINY, USUAL
from queues import Maker
from table import Line, Lines
from tour import EVERY_COMMAND, STEPS, walk

FEW = 50
CHANGES = ["replay-tenth", "quarantine", "discard", "restore"]
THE_REST = ["group", "where", "export", *CHANGES, "edit", "report"]
THAT_GROW = ["group", "inspect", "dry-run", "export", *CHANGES, "replay", "report"]


def instant(make: Maker, bench: Bench) -> Lines:
    queue = make(bench, FEW, USUAL)
    queue.age()
    reading = min(timed(queue.read_barely).seconds for _ in range(2))
    for line in walk(queue, EVERY_COMMAND):
        if isinstance(line, Line):
            step = STEPS[line.part]
            wait = reading * step.reads + queue.creation_seconds * step.creates
            yield line.soon_after("the broker's wait", Timing(wait))
        else:
            yield line


def the_rest(make: Maker, full_size: int, bench: Bench) -> Lines:
    return walk(make(bench, bench.count(full_size), USUAL), THE_REST)


def compared(
    before: Lines, after: Lines, judge: Callable[[Line, Timing], Line]
) -> Lines:
    """Sets each line of one tour beside the same line of an earlier one."""
    earlier = {}
    for line in before:
        if isinstance(line, Line):
            earlier[line.part] = line.dlq
        else:
            yield line
    for line in after:
        if isinstance(line, Line) and line.part in earlier:
            yield judge(line, earlier[line.part])
        else:
            yield line


def tenfold(make: Maker, full_size: int, bench: Bench) -> Lines:
    def tour(messages: int) -> Lines:
        with bench.apart() as own:
            yield from walk(make(own, messages, TINY), THAT_GROW)

    tenth = bench.count(full_size // 10)
    return compared(tour(tenth), tour(tenth * 10), Line.grown_from)

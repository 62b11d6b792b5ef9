"""Rows, the lines that they give, and how those are judged and printed."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from harness import Bench, Timing

COLUMNS = (
    "Row",
    "Messages",
    "dlq, s",
    "CPU, s",
    "Peak MiB",
    "Beside",
    "Its s",
    "Result",
    "Goal",
    "Note",
)
MOST_MIB = 256
MOST_EXTRA_SECONDS = 0.3
MOST_GROWTH = 12


@dataclass(frozen=True)
class Line:
    """One measurement. `part` tells apart the lines of one row."""

    part: str
    messages: int
    dlq: Timing
    beside: str = ""
    other: Timing | None = None
    result: str = ""
    goal: str = ""
    note: str = ""

    def against(
        self, peer: str, timing: Timing, goal: float | None = None, messages: int = 0
    ) -> "Line":
        """A slow peer is given fewer `messages`; the ratio then compares rates."""
        times = timing.seconds / self.dlq.seconds
        if messages and messages != self.messages:
            times *= self.messages / messages
            peer += f", on {messages:,}"
        judged = verdict(f"{goal:g}x", times >= goal) if goal else ""
        return self.compared(peer, timing, f"{times:.2f}x", judged)

    def soon_after(self, beside: str, floor: Timing) -> "Line":
        extra = self.dlq.seconds - floor.seconds
        goal = f"+{MOST_EXTRA_SECONDS * 1000:.0f} ms"
        judged = verdict(goal, extra <= MOST_EXTRA_SECONDS)
        return self.compared(beside, floor, f"{extra * 1000:+.0f} ms", judged)

    def grown_from(self, tenth: Timing) -> "Line":
        growth = self.dlq.seconds / tenth.seconds
        quick = verdict(f"{MOST_GROWTH}-fold", growth <= MOST_GROWTH)
        lean = verdict(f"{MOST_MIB} MiB", (self.dlq.peak_mib or 0) < MOST_MIB)
        beside = f"a tenth, in {tenth.peak_mib:.0f} MiB"
        return self.compared(beside, tenth, f"{growth:.1f}-fold", f"{quick}; {lean}")

    def compared(self, beside: str, other: Timing, result: str, goal: str) -> "Line":
        return replace(self, beside=beside, other=other, result=result, goal=goal)


@dataclass(frozen=True)
class Failure:
    part: str
    error: Exception


Lines = Iterator[Line | Failure]


@dataclass(frozen=True)
class Row:
    name: str
    # What scripts/brokers must start for it, if anything.
    broker: str
    measure: Callable[[Bench], Lines]


def surviving(part: str, measure: Callable[[], Lines]) -> Lines:
    """A failure of any kind becomes a line, so that the run goes on."""
    try:
        yield from measure()
    except Exception as error:  # noqa: BLE001
        yield Failure(part, error)


def parts(bench: Bench, measures: Mapping[str, Callable[[], Lines]]) -> Lines:
    for part, measure in measures.items():
        if bench.wants(part):
            yield from surviving(part, measure)


def verdict(goal: str, met: bool) -> str:
    return f"{goal}, {'met' if met else '**missed**'}"


def figure(number: float | None, form: str) -> str:
    return "" if number is None else format(number, form)


def seconds(number: float | None) -> str:
    return figure(number and round(number, 5), ".3g")


def print_cells(*cells: str) -> None:
    print("|", " | ".join(cells + ("",) * (len(COLUMNS) - len(cells))), "|", flush=True)


def print_head() -> None:
    print_cells(*COLUMNS)
    print_cells(*["---"] * len(COLUMNS))


def print_line(row: Row, line: Line | Failure) -> None:
    name = f"{row.name}: {line.part}" if line.part else row.name
    if isinstance(line, Failure):
        print_cells(name, "", "FAILED")
        print(f"{name}: {type(line.error).__name__}: {line.error}", file=sys.stderr)
        return
    print_cells(
        name,
        figure(line.messages or None, ","),
        seconds(line.dlq.seconds),
        seconds(line.dlq.cpu_seconds),
        figure(line.dlq.peak_mib, ".0f"),
        line.beside,
        seconds(line.other.seconds if line.other else None),
        line.result,
        line.goal,
        line.note,
    )

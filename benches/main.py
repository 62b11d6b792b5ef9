"""Runs dlq and its peers back to back on the same data, and prints a Markdown table."""

import argparse
import os
import signal
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Bench
from rows import every_row
from table import Failure, Lines, Row, print_head, print_line, surviving
from tour import STEPS

ROWS = every_row()
PARTS = (*STEPS, "replay-cause")
BROKER_VARIABLES = {
    "kafka": "DLQ_TEST_KAFKA",
    "rabbitmq": "DLQ_TEST_RABBITMQ_URL",
    "sqs": "DLQ_TEST_SQS_ENDPOINT",
}


def rows_named(text: str) -> list[Row]:
    """A row's whole name means that row alone; a word means every row that has it."""
    chosen = []
    for name in text.split(","):
        exact = [row for row in ROWS if row.name == name]
        found = exact or [row for row in ROWS if name in row.name.split("-")]
        if not found:
            raise argparse.ArgumentTypeError(f"no row is called {name}; see --help")
        chosen += found
    return [row for row in ROWS if row in chosen]


def parts_named(text: str) -> frozenset[str]:
    names = frozenset(text.split(","))
    if unknown := ", ".join(sorted(names.difference(PARTS))):
        raise argparse.ArgumentTypeError(f"no part is called {unknown}; see --help")
    return names


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError("must be a number above 0")
    return float(text)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog=f"Rows: {' '.join(row.name for row in ROWS)}. Parts: {' '.join(PARTS)}.",
        allow_abbrev=False,
    )
    add, names = parser.add_argument, "NAME,..."
    add("--scale", type=positive, default=1, metavar="F", help="times the full size")
    words = "rows, by name or by one word of it, such as kafka"
    add("--only", type=rows_named, default=ROWS, metavar=names, help=words)
    add("--skip", type=rows_named, default=[], metavar=names, help="rows to leave out")
    some = "of rows that have parts, only these"
    add("--parts", type=parts_named, default=frozenset(), metavar=names, help=some)
    longest = "the longest that one process may take; default 600"
    add("--patience", type=positive, default=600, metavar="SECONDS", help=longest)
    add("--dlq", type=Path, metavar="BINARY", help="use this instead of building")
    # For scripts/bench: prints what it has to build and start.
    add("--needs", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.dlq and not (options.dlq.is_file() and os.access(options.dlq, os.X_OK)):
        parser.error(f"--dlq: {options.dlq} is not a program")
    options.rows = [row for row in options.only if row not in options.skip]
    return options


def measure(row: Row, options: argparse.Namespace) -> Lines:
    settings = options.dlq.resolve(), options.scale, options.patience, options.parts
    with TemporaryDirectory(prefix="dlq-bench-") as folder, ExitStack() as cleanup:
        yield from row.measure(Bench(*settings, Path(folder), cleanup))


def run(options: argparse.Namespace) -> int:
    load = f"load {os.getloadavg()[0]:.1f} at the start"
    print(f"{os.cpu_count()} cores, {load}, scale {options.scale:g}\n")
    print_head()
    failed, took = False, []
    for row in options.rows:
        start = time.monotonic()
        for line in surviving("", partial(measure, row, options)):
            print_line(row, line)
            failed |= isinstance(line, Failure)
        took.append(f"{row.name} {time.monotonic() - start:.0f}")
    print(f"\nSeconds, with filling: {', '.join(took)}.", file=sys.stderr)
    return int(failed)


def needs(options: argparse.Namespace) -> list[str]:
    wanted = {row.broker for row in options.rows}
    brokers = [
        broker
        for broker, variable in BROKER_VARIABLES.items()
        if broker in wanted and variable not in os.environ
    ]
    return ["needs", "given" if options.dlq else "build", *brokers]


if __name__ == "__main__":
    # So that a run that is told to end still deletes its queues.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = arguments()
    if chosen.needs:
        print(*needs(chosen))
    else:
        sys.exit(run(chosen))

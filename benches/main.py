"""Runs dlq and its peers back to back on the same data, and prints a Markdown table."""

import argparse
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import on_file
import on_kafka
import on_rabbitmq
import on_sqs
from harness import Bench, Result, Row, WorkNotDone

ROWS = (*on_file.ROWS, *on_kafka.ROWS, *on_rabbitmq.ROWS, *on_sqs.ROWS)
BROKER_VARIABLES = {
    "kafka": "DLQ_TEST_KAFKA",
    "rabbitmq": "DLQ_TEST_RABBITMQ_URL",
    "sqs": "DLQ_TEST_SQS_ENDPOINT",
}
COLUMNS = (
    "Row",
    "Messages",
    "dlq, s",
    "Peak MiB",
    "Peer",
    "Peer, s",
    "Ratio",
    "Goal",
    "Note",
)


def family(row: Row) -> str:
    return row.name.partition("-")[0]


def rows_named(text: str) -> list[Row]:
    names = set(text.split(","))
    if unknown := names - {name for row in ROWS for name in (row.name, family(row))}:
        raise argparse.ArgumentTypeError(
            f"no row is called {', '.join(sorted(unknown))}; --help lists them"
        )
    return [row for row in ROWS if names & {row.name, family(row)}]


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError("must be a number above 0")
    return float(text)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="Rows: " + ", ".join(row.name for row in ROWS),
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--scale", type=positive, default=1, metavar="F", help="times the full size")
    add(
        "--only",
        type=rows_named,
        default=ROWS,
        metavar="NAME,...",
        help="rows, or their first word, such as kafka",
    )
    add("--dlq", type=Path, metavar="BINARY", help="use this instead of building")
    add("--body-bytes", type=positive, default=1024, metavar="N", help="default 1024")
    # For scripts/bench: prints what it has to build and start.
    add("--needs", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.dlq and not (options.dlq.is_file() and os.access(options.dlq, os.X_OK)):
        parser.error(f"--dlq: {options.dlq} is not a program")
    return options


def cells(row: Row, result: Result) -> list[str]:
    dlq, peer = result.dlq, result.peer
    peer_seconds = ratio = goal = ""
    if peer:
        times = peer.seconds / dlq.seconds
        peer_seconds = f"{peer.seconds:.4g}"
        if result.peer_messages:
            times *= result.messages / result.peer_messages
            peer_seconds += f" for {result.peer_messages:,}"
        ratio = f"{times:.2f}x"
        if row.goal:
            goal = f"{row.goal:g}x, {'met' if times >= row.goal else 'missed'}"
    messages = f"{result.messages:,}" if result.messages else ""
    peak = f"{dlq.peak_mib:.0f}" if dlq.peak_mib else ""
    ours = [row.name, messages, f"{dlq.seconds:.4g}", peak]
    return [*ours, row.peer, peer_seconds, ratio, goal, result.note]


def print_line(line: list[str]) -> None:
    print("|", " | ".join(line + [""] * (len(COLUMNS) - len(line))), "|", flush=True)


def folder(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(prefix="dlq-bench-")))


def run(options: argparse.Namespace) -> int:
    start, failures = time.monotonic(), 0
    print(
        f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start,", end=""
    )
    print(f" scale {options.scale:g}, bodies of {options.body_bytes:.0f} bytes\n")
    print_line(list(COLUMNS))
    print_line(["---"] * len(COLUMNS))
    settings = options.dlq.resolve(), options.scale, int(options.body_bytes)
    with ExitStack() as whole_run:
        shared = folder(whole_run), whole_run
        for row in options.only:
            with ExitStack() as cleanup:
                bench = Bench(*settings, folder(cleanup), cleanup, *shared)
                try:
                    print_line(cells(row, row.measure(bench)))
                except WorkNotDone as error:
                    failures += 1
                    print_line([row.name, "", "FAILED"])
                    print(f"{row.name}: {error}", file=sys.stderr)
    print(f"\nThe run took {time.monotonic() - start:.0f} s.", file=sys.stderr)
    return 1 if failures else 0


def needs(options: argparse.Namespace) -> list[str]:
    wanted = {family(row) for row in options.only}
    brokers = [
        broker
        for broker, variable in BROKER_VARIABLES.items()
        if broker in wanted and variable not in os.environ
    ]
    return ["needs", "given" if options.dlq else "build", *brokers]


if __name__ == "__main__":
    chosen = arguments()
    if chosen.needs:
        print(*needs(chosen))
    else:
        sys.exit(run(chosen))

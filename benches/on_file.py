"""Rows that need no broker."""

import json
import os
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import letters
from harness import (
    BULK,
    PEERS,
    Bench,
    Result,
    Row,
    Timing,
    expect,
    expect_counted_lines,
    expect_groups,
)

SOURCE, QUEUE = "orders", "orders.dlq"


def seeded(bench: Bench, messages: int) -> Path:
    """A folder with the queue, written once for all the rows that read it."""
    folder = bench.shared_folder / f"file-{messages}"
    if not folder.exists():
        folder.mkdir()
        starts = [letters.line_start(n, SOURCE) for n in range(len(letters.CAUSES))]
        with (folder / f"{QUEUE}.jsonl").open("w", buffering=1 << 22) as file:
            for index in range(messages):
                start = starts[index % len(starts)]
                body = letters.body(index, bench.body_bytes).replace('"', '\\"')
                file.write(start.replace(letters.SLOT, letters.number(index)))
                file.write(f'"{body}"}}\n')
            file.flush()
            os.fsync(file.fileno())
    return folder


class Queue:
    """A row's own copy, for commands that change it."""

    def __init__(self, bench: Bench) -> None:
        self.messages = bench.count(100_000)
        self.folder = bench.folder / "queues"
        shutil.copytree(seeded(bench, self.messages), self.folder)
        (self.folder / f"{SOURCE}.jsonl").touch()
        self.dlq = partial(bench.dlq, f"file:{self.folder}")

    def expect_lines(self, queue: str, wanted: int, holding: bytes = b"") -> None:
        with (self.folder / f"{queue}.jsonl").open("rb") as file:
            expect(f"lines in {queue}", sum(holding in line for line in file), wanted)

    def discard(self) -> Timing:
        timing = self.dlq("discard", QUEUE, "--all", "--yes", "--why", "benchmark")
        self.expect_lines(QUEUE, 0)
        return timing

    def replay(self, *flags: str) -> Timing:
        timing = self.dlq("replay", QUEUE, *BULK, *flags)
        sent = timing.json()["sent"]
        self.expect_lines(SOURCE, sent)
        self.expect_lines(QUEUE, self.messages - sent)
        return timing


def start_up(bench: Bench) -> Result:
    figures = bench.folder / "hyperfine.json"
    commands = shlex.join([str(bench.binary), "--help"]), "jq --version"
    runs = ("--shell=none", "--warmup=5", "--runs=50")
    bench.run("hyperfine", *runs, "--export-json", figures, *commands)
    ours, theirs = (run["median"] for run in json.loads(figures.read_text())["results"])
    peak = bench.run(bench.binary, "--help").peak_mib
    return Result(0, Timing(ours, peak), Timing(theirs), note="median of 50")


def group(bench: Bench) -> Result:
    messages = bench.count(1_000_000)
    folder = seeded(bench, messages)
    dlq = bench.dlq(f"file:{folder}", "group", QUEUE)
    expect_groups(dlq, messages)
    peer = bench.run(
        sys.executable, PEERS / "duckdb_count.py", folder / f"{QUEUE}.jsonl"
    )
    expect_counted_lines(peer, messages)
    return Result(messages, dlq, peer)


def where(bench: Bench) -> Result:
    queue = Queue(bench)
    dlq = queue.dlq("group", QUEUE, "--where", ".tenth == 0")
    matched = sum(group["count"] for group in dlq.json()["groups"])
    expect("matches", matched, len(range(0, queue.messages, 10)))
    return Result(queue.messages, dlq)


def replay_tenth(bench: Bench) -> Result:
    queue = Queue(bench)
    dlq = queue.replay("--where", ".tenth == 0")
    expect("sent", dlq.json()["sent"], len(range(0, queue.messages, 10)))
    return Result(queue.messages, dlq)


def edit(bench: Bench) -> Result:
    queue = Queue(bench)
    dlq = queue.replay("--all", "--edit", '.currency = "EUR"')
    queue.expect_lines(SOURCE, queue.messages, holding=b"EUR")
    return Result(queue.messages, dlq)


def discard(bench: Bench) -> Result:
    queue = Queue(bench)
    return Result(queue.messages, queue.discard())


def restore(bench: Bench) -> Result:
    queue = Queue(bench)
    operation = queue.discard().json()["operation_id"]
    dlq = queue.dlq("restore", operation, "--yes", "--why", "benchmark")
    queue.expect_lines(QUEUE, queue.messages)
    return Result(queue.messages, dlq)


def export(bench: Bench) -> Result:
    queue = Queue(bench)
    snapshot = bench.folder / "snapshot"
    dlq = queue.dlq("export", QUEUE, "--to", snapshot)
    expect_groups(bench.dlq(f"file:{snapshot}", "group", QUEUE), queue.messages)
    return Result(queue.messages, dlq)


def report(bench: Bench) -> Result:
    queue = Queue(bench)
    dlq = queue.dlq("report", queue.replay("--all").json()["replay_id"])
    expect("sent", dlq.json()["sent"], queue.messages)
    return Result(queue.messages, dlq)


def audit_verify(bench: Bench) -> Result:
    queue = Queue(bench)
    queue.discard()
    events = (bench.folder / "state" / "audit.jsonl").read_bytes().count(b"\n")
    dlq = queue.dlq("audit", "verify")
    return Result(queue.messages, dlq, note=f"{events:,} audit events")


ROWS = (
    Row("help", start_up, "jq --version", 0.5),
    Row("file-group", group, "DuckDB", 1),
    Row("file-where", where),
    Row("file-replay-tenth", replay_tenth),
    Row("file-edit", edit),
    Row("file-discard", discard),
    Row("file-restore", restore),
    Row("file-export", export),
    Row("file-report", report),
    Row("file-audit-verify", audit_verify),
)

"""The races that need no broker."""

import json
import shlex
import sys

from harness import PEERS, Bench, Timing, expect_counted_lines, expect_groups, fastest
from letters import Shape
from queues.file import FileQueue
from table import Line, Lines


def start_up(bench: Bench) -> Lines:
    figures = bench.folder / "hyperfine.json"
    commands = shlex.join([str(bench.binary), "--help"]), "jq --version"
    runs = ("--shell=none", "--warmup=5", "--runs=50")
    bench.run("hyperfine", *runs, "--export-json", figures, *commands)
    ours, theirs = json.loads(figures.read_text())["results"]
    peak = bench.run(bench.binary, "--help").peak_mib
    dlq = Timing(ours["median"], ours["user"] + ours["system"], peak)
    yield Line("", 0, dlq).against("jq --version", Timing(theirs["median"]), 0.5)


def group(full_size: int, shape: Shape, bench: Bench) -> Lines:
    messages = bench.count(full_size)
    queue = FileQueue(bench, messages, shape)
    script = (sys.executable, PEERS / "duckdb_count.py", queue.path(queue.dead))
    dlq = fastest(lambda: expect_groups(queue.dlq("group", queue.dead), messages))
    peer = fastest(lambda: expect_counted_lines(bench.run(*script), messages))
    yield Line("", messages, dlq).against("DuckDB", peer, 1)

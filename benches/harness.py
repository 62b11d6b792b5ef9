"""What every row shares: running and timing a process, and checking its work."""

import json
import os
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from letters import CAUSES, with_cause

CONFIRMED = ("--yes", "--why", "benchmark")
UNGUARDED = ("--no-guard", "--rate", "max")
BULK = (*UNGUARDED, *CONFIRMED)
PEERS = Path(__file__).parent / "peers"


class WorkNotDone(Exception):
    """A contender failed or gave a wrong result, so its time means nothing."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float | None = None
    peak_mib: float | None = None
    output: str = ""

    def json(self) -> Any:
        return json.loads(self.output)


@dataclass(frozen=True)
class Bench:
    binary: Path
    scale: float
    patience_seconds: float
    # The parts of each row that were asked for; none means all.
    parts: frozenset[str]
    # The contenders' home, with dlq's state and key.
    folder: Path
    cleanup: ExitStack

    def count(self, full_size: int) -> int:
        return max(50, round(full_size * self.scale))

    def wants(self, part: str) -> bool:
        return not self.parts or part in self.parts

    @contextmanager
    def apart(self) -> Iterator["Bench"]:
        """A new home. What is made through it is deleted at the end."""
        with TemporaryDirectory(dir=self.folder) as folder, ExitStack() as cleanup:
            yield replace(self, folder=Path(folder), cleanup=cleanup)

    def run(
        self, *command: str | Path, exits: Sequence[int] = (0,), **variables: str
    ) -> Timing:
        """GNU time reads the peak: a direct child would inherit this process's own."""
        usage = self.folder / "usage"
        # The user's own profiles and credentials must not reach a contender.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("DLQ_", "AWS_", "XDG_", "KCAT_"))
        } | {"HOME": str(self.folder), "LC_ALL": "C", **variables}
        start = time.perf_counter()
        with subprocess.Popen(
            ["time", "--quiet", "-f", "%U %S %M", "-o", usage, *command],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=self.patience_seconds)
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        seconds = time.perf_counter() - start
        if process.returncode not in exits:
            raise WorkNotDone(
                f"{Path(command[0]).name} exited {process.returncode}: "
                f"{errors[-1000:]}{output[-1000:]}"
            )
        user, system, peak_kib = map(float, usage.read_text().split())
        return Timing(seconds, user + system, peak_kib / 1024, output)

    def pipeline(self, *stages: str, **variables: str) -> Timing:
        script = " | ".join(stages)
        return self.run("bash", "-o", "pipefail", "-c", script, exits=[0], **variables)


def timed(work: Callable[[], object]) -> Timing:
    start = time.perf_counter()
    work()
    return Timing(time.perf_counter() - start)


def fastest(contender: Callable[[], Timing]) -> Timing:
    """The best of three runs, or of as many as start within five seconds' work."""
    runs: list[Timing] = []
    while len(runs) < 3 and sum(run.seconds for run in runs) < 5:
        runs.append(contender())
    return min(runs, key=lambda run: run.seconds)


def settle_disk() -> None:
    """Keeps a contender's fsync from paying for what was written before it began."""
    os.sync()


def unique_name() -> str:
    return f"bench-{uuid.uuid4().hex[:10]}"


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise WorkNotDone(f"{what}: found {found}, wanted {wanted}")


def wait_for(what: str, read: Callable[[], object], wanted: object) -> None:
    """Gives up once the reading has stood still for half a minute."""
    last, deadline = None, time.monotonic() + 30
    while (found := read()) != wanted:
        if found != last:
            last, deadline = found, time.monotonic() + 30
        elif time.monotonic() > deadline:
            expect(what, found, wanted)
        time.sleep(0.02)


def expect_counts(who: str, counts: Sequence[int], messages: int) -> None:
    wanted = sorted(with_cause(messages, cause) for cause in range(len(CAUSES)))
    expect(f"{who}'s count of each cause", sorted(counts), wanted)


def expect_groups(dlq: Timing, messages: int) -> Timing:
    expect_counts("dlq", [group["count"] for group in dlq.json()["groups"]], messages)
    return dlq


def expect_counted_lines(peer: Timing, messages: int) -> Timing:
    """For output in the shape that `uniq -c` gives."""
    counts = [int(line.split()[0]) for line in peer.output.splitlines()]
    expect_counts("the peer", counts, messages)
    return peer

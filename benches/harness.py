"""What every row shares: running and timing a process, and checking its work."""

import json
import os
import subprocess
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from letters import CAUSES, tally

BULK = ("--no-guard", "--rate", "max", "--yes", "--why", "benchmark")
PEERS = Path(__file__).parent / "peers"
PATIENCE_SECONDS = 1800


class WorkNotDone(Exception):
    """A contender failed or gave a wrong result, so its time means nothing."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mib: float | None = None
    output: str = ""

    def json(self) -> Any:
        return json.loads(self.output)


@dataclass(frozen=True)
class Result:
    messages: int
    dlq: Timing
    peer: Timing | None = None
    # Set where a slow peer is given fewer messages; the ratio then compares rates.
    peer_messages: int | None = None
    note: str = ""


@dataclass(frozen=True)
class Bench:
    binary: Path
    scale: float
    body_bytes: int
    # Both of these last for one row.
    folder: Path
    cleanup: ExitStack
    # For data that several rows read; both last for the whole run.
    shared_folder: Path
    shared_cleanup: ExitStack

    def count(self, full_size: int) -> int:
        return max(50, round(full_size * self.scale))

    def run(self, *command: str | Path, **variables: str) -> Timing:
        """GNU time reads the peak: a direct child would inherit this process's own."""
        peak = self.folder / "peak"
        # The user's own profiles and credentials must not reach a contender.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("DLQ_", "AWS_", "XDG_", "KCAT_"))
        } | {"HOME": str(self.folder), "LC_ALL": "C", **variables}
        limit = ("timeout", "--foreground", str(PATIENCE_SECONDS))
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", "-o", peak, *limit, *command],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            raise WorkNotDone(
                f"{Path(command[0]).name} exited {done.returncode}: "
                f"{done.stderr[-1000:]}{done.stdout[-1000:]}"
            )
        return Timing(seconds, int(peak.read_text()) / 1024, done.stdout)

    def pipeline(self, *stages: str) -> Timing:
        return self.run("bash", "-o", "pipefail", "-c", " | ".join(stages))

    def dlq(self, broker: str, *arguments: str | Path, **variables: str) -> Timing:
        state = ("--state-dir", self.folder / "state")
        options = ("--broker", broker, "--format", "json", *state)
        return self.run(self.binary, *options, *arguments, **variables)


@dataclass(frozen=True)
class Row:
    name: str
    measure: Callable[[Bench], Result]
    peer: str = ""
    goal: float | None = None


def unique_name() -> str:
    return f"bench-{uuid.uuid4().hex[:10]}"


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise WorkNotDone(f"{what}: found {found}, wanted {wanted}")


def wait_for(what: str, read: Callable[[], object], wanted: object) -> None:
    """Gives up once the reading has stood still for a minute."""
    last, deadline = None, 0.0
    while (found := read()) != wanted:
        if found != last:
            last, deadline = found, time.monotonic() + 60
        elif time.monotonic() > deadline:
            expect(what, found, wanted)
        time.sleep(0.02)


def expect_counts(who: str, counts: Sequence[int], messages: int) -> None:
    wanted = sorted(tally(messages, cause) for cause in range(len(CAUSES)))
    expect(f"{who}'s count of each cause", sorted(counts), wanted)


def expect_groups(dlq: Timing, messages: int) -> None:
    expect_counts("dlq", [group["count"] for group in dlq.json()["groups"]], messages)


def expect_counted_lines(peer: Timing, messages: int) -> None:
    """For output in the shape that `uniq -c` gives."""
    counts = [int(line.split()[0]) for line in peer.output.splitlines()]
    expect_counts("the peer", counts, messages)

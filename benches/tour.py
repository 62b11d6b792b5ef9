"""Every command in turn on one queue, each checked against what the broker then holds."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from harness import (
    BULK,
    CONFIRMED,
    UNGUARDED,
    Timing,
    WorkNotDone,
    expect,
    expect_groups,
    settle_disk,
)
from letters import with_tenth
from queues import Queue
from table import Line, Lines, parts

MONITORING_EXITS = (0, 1, 2)


class Tour:
    def __init__(self, queue: Queue, already_sent: int) -> None:
        self.queue = queue
        # What the dead-letter queue and its source should hold.
        self.left, self.sent = queue.messages, already_sent
        # The latest change: its ID, and how many it took.
        self.operation, self.taken = "", 0

    def read(self, command: str, *flags: str) -> Timing:
        queue = self.queue
        if command in ("replay", "dry-run"):
            flags += tuple(queue.sending_flags())
        return queue.dlq(command, queue.dead, *queue.reading_flags(), *flags)

    def checked(self, timing: Timing, member: str, wanted: object) -> Timing:
        expect(member, timing.json()[member], wanted)
        self.queue.expect_depths("dlq", self.left, self.sent)
        return timing

    def change(self, member: str, taken: int, command: str, *flags: str) -> Timing:
        timing = self.read(command, *flags)
        self.operation, self.taken = timing.json()["operation_id"], taken
        self.left -= taken
        self.sent += taken if command == "replay" else 0
        return self.checked(timing, member, taken)

    def change_tenth(self, tenth: int, member: str, *command: str) -> Timing:
        taken = with_tenth(self.queue.messages, tenth)
        return self.change(member, taken, *command, "--where", f".tenth == {tenth}")

    def group(self) -> Timing:
        timing = expect_groups(self.read("group"), self.left)
        return self.checked(timing, "total", self.left)

    def where(self) -> Timing:
        timing = self.read("group", "--where", ".tenth == 0")
        return self.checked(timing, "total", with_tenth(self.left))

    def inspect(self) -> Timing:
        queue = self.queue
        timing = queue.dlq_lines("inspect", queue.dead, "--all", *queue.reading_flags())
        expect("lines", int(timing.output), self.left)
        queue.expect_depths("dlq", self.left, self.sent)
        return timing

    def dry_run(self) -> Timing:
        timing = self.read("dry-run", "--all", *UNGUARDED)
        return self.checked(timing, "selected", self.left)

    def export(self) -> Timing:
        bench = self.queue.bench
        folder = bench.folder / "snapshot"
        try:
            timing = self.read("export", "--to", str(folder))
            lines = bench.run("wc", "-l", timing.json()["file"]).output.split()[0]
            expect("lines", int(lines), self.left)
            return self.checked(timing, "exported", self.left)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def replay_tenth(self) -> Timing:
        return self.change_tenth(0, "sent", "replay", *BULK)

    def edit(self) -> Timing:
        repair = ("--edit", '.currency = "EUR"')
        return self.change("edited", self.left, "replay", "--all", *BULK, *repair)

    def quarantine(self) -> Timing:
        return self.change_tenth(1, "quarantined", "quarantine", *CONFIRMED)

    def discard(self) -> Timing:
        return self.change("discarded", self.left, "discard", "--all", *CONFIRMED)

    def restore(self) -> Timing:
        timing = self.queue.dlq("restore", self.latest(), *CONFIRMED)
        self.left += self.taken
        return self.checked(timing, "restored", self.taken)

    def replay(self) -> Timing:
        return self.change("sent", self.left, "replay", "--all", *BULK)

    def report(self) -> Timing:
        timing = self.queue.dlq("report", self.latest())
        return self.checked(timing, "selected", self.taken)

    def latest(self) -> str:
        if not self.operation:
            raise WorkNotDone("it needs a change before it, such as discard")
        return self.operation

    def about_queue(self, command: str) -> Timing:
        exits = MONITORING_EXITS if command == "check" else (0,)
        return self.queue.dlq(command, self.queue.dead, exits=exits)

    def plain(self, *words: str) -> Timing:
        return self.queue.dlq(*words)


@dataclass(frozen=True)
class Step:
    run: Callable[[Tour], Timing]
    # What it has to wait for: the end of the queue, and a new queue or ledger.
    reads: bool = False
    creates: bool = False


def plain(*words: str) -> Step:
    return Step(lambda tour: tour.plain(*words))


def about_queue(command: str, reads: bool = False) -> Step:
    return Step(lambda tour: tour.about_queue(command), reads)


STEPS = {
    "list": plain("list"),
    "check": about_queue("check"),
    "doctor": plain("doctor"),
    "group": Step(Tour.group, reads=True),
    "where": Step(Tour.where, reads=True),
    "inspect": Step(Tour.inspect, reads=True),
    "dry-run": Step(Tour.dry_run, reads=True),
    "export": Step(Tour.export, reads=True),
    "replay-tenth": Step(Tour.replay_tenth, reads=True, creates=True),
    "quarantine": Step(Tour.quarantine, reads=True, creates=True),
    "discard": Step(Tour.discard, reads=True),
    "restore": Step(Tour.restore),
    "replay": Step(Tour.replay, reads=True),
    "edit": Step(Tour.edit, reads=True),
    # Both look in the queue for a replay's returns.
    "report": Step(Tour.report, reads=True),
    "status": about_queue("status", reads=True),
    "stop": about_queue("stop"),
    "recent": plain("status"),
    "audit": plain("audit", "--limit=50"),
    "audit-verify": plain("audit", "verify"),
    "prune": plain("prune", "--dry-run"),
}
EVERY_COMMAND = [name for name in STEPS if name != "edit"]


def walk(queue: Queue, names: Sequence[str], already_sent: int = 0) -> Lines:
    """A line's messages are those in the queue before it, or in the change it is about."""
    tour = Tour(queue, already_sent)

    def take(name: str) -> Lines:
        messages = tour.left or tour.taken
        if messages > 10_000:
            settle_disk()
        yield Line(name, messages, STEPS[name].run(tour))

    return parts(queue.bench, {name: partial(take, name) for name in names})

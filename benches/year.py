"""The tour on a queue of 50 on Kafka, behind a busy team's year of records.

One real look and one real replay are the patterns from which the year is copied.
"""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from blake3 import blake3
from confluent_kafka import Producer
from harness import BULK, Bench, expect, settle_disk
from letters import USUAL
from queues.kafka import KafkaQueue, address, ends
from sizes import FEW, compared
from table import Lines
from tour import EVERY_COMMAND, walk

DAYS, TOPICS = 365, 20
# Each topic has a change a day.
LOOKS_A_CHANGE, MESSAGES_A_CHANGE = 15, 100
ID_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


class Year:
    def __init__(self, bench: Bench) -> None:
        self.days = bench.count(DAYS)
        self.state = bench.folder / ".local/state/dlq"
        self.queue = queue = KafkaQueue(bench, MESSAGES_A_CHANGE, USUAL)
        queue.dlq("group", queue.dead)
        pattern = queue.dlq("replay", queue.dead, "--all", *BULK).json()["replay_id"]
        self.pattern = self.state / "operations" / pattern
        queue.messages = self.days * MESSAGES_A_CHANGE
        queue.fill()
        self.write_operations()
        self.write_audit()
        self.write_ledger()
        queue.messages = FEW
        queue.fill()
        settle_disk()

    def changes(self) -> Iterator[tuple[int, str, str, str]]:
        """The day, time, ID and topic of each, oldest first."""
        start = datetime.now(timezone.utc) - timedelta(days=self.days)
        for number in range(self.days * TOPICS):
            day, topic = divmod(number, TOPICS)
            at = start + timedelta(days=number / TOPICS)
            ms = int(at.timestamp() * 1000)
            digits = "".join(ID_DIGITS[ms >> 5 * n & 31] for n in reversed(range(9)))
            name = f"service-{topic}-dlt" if topic else self.queue.dead
            yield day, f"{at:%Y-%m-%dT%H:%M:%S}.000Z", f"{digits}-00000", name

    def write_operations(self) -> None:
        run = json.loads((self.pattern / "run.json").read_text())
        journal = (self.pattern / "journal.jsonl").read_bytes()
        for _, at, name, topic in self.changes():
            folder = self.pattern.with_name(name)
            folder.mkdir(0o700)
            own = {"id": name, "started": at, "queue": topic, "address": topic}
            (folder / "run.json").write_text(json.dumps(run | own, indent=2))
            (folder / "journal.jsonl").write_bytes(journal)
            (folder / "pruned").touch()

    def write_audit(self) -> None:
        path: Path = self.state / "audit.jsonl"
        look, *change = map(json.loads, path.read_text().splitlines())
        head = "0" * 64
        with path.open("w") as file:
            for _, at, name, topic in self.changes():
                for event in [look] * LOOKS_A_CHANGE + change:
                    own = {"at": at, "queue": topic, "prev": head}
                    line = event | own | {"operation": event["operation"] and name}
                    del line["hash"]
                    covered = compact(line)[:-1]
                    head = blake3(covered.encode()).hexdigest()
                    file.write(f'{covered},"hash":"{head}"}}\n')

    def real_mark(self) -> Any:
        read = ("kcat", "-CeqJ", "-b", address(), "-t", self.queue.ledger)
        rows = map(json.loads, self.queue.bench.run(*read).output.splitlines())
        return next(json.loads(r["payload"]) for r in rows if "marks/" in r["key"])

    def write_ledger(self) -> None:
        """The worst case: no two offsets of a change touch, and none has expired."""
        mark, tops = self.real_mark(), ends(self.queue.dead)
        producer = Producer({"bootstrap.servers": address(), "linger.ms": 50})
        for day, at, name, topic in self.changes():
            offsets = {
                partition: [[n, n + 1] for n in range(day, top, self.days)]
                for partition, top in enumerate(tops)
            }
            row = compact(mark | {"run": name, "at": at, "offsets": offsets})
            producer.produce(self.queue.ledger, row, f"marks/{topic}/{name}", 0)
        expect("ledger rows not written", producer.flush(60), 0)


def behind_a_year(bench: Bench) -> Lines:
    def fresh() -> Lines:
        with bench.apart() as own:
            yield from walk(KafkaQueue(own, FEW, USUAL), EVERY_COMMAND)

    def aged() -> Lines:
        queue = Year(bench).queue
        yield from walk(queue, EVERY_COMMAND, already_sent=MESSAGES_A_CHANGE)

    return compared(
        fresh(), aged(), lambda line, new: line.soon_after("no history", new)
    )

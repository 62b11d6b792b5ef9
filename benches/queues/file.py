"""Queues in a folder."""

import fcntl
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import letters
from harness import expect

from queues import Queue


class FileQueue(Queue):
    @property
    def folder(self) -> Path:
        return self.bench.folder / self.source

    def path(self, queue: str) -> Path:
        return self.folder / f"{queue}.jsonl"

    def create(self) -> None:
        self.folder.mkdir()
        self.path(self.source).touch()

    def fill(self) -> None:
        with self.path(self.dead).open("ab") as file:
            file.writelines(letters.encoded(self.shape, self.messages, self.encode))

    def encode(self, block: Sequence[letters.Letter]) -> list[bytes]:
        members = (
            {
                "broker": "kafka",
                "key": letter.key,
                "headers": letter.kafka_headers(self.source),
                "body": letter.body,
            }
            for letter in block
        )
        lines = (json.dumps(one, separators=(",", ":")) + "\n" for one in members)
        return ["".join(lines).encode()]

    def depth(self, queue: str) -> int:
        return int(self.bench.run("wc", "-l", self.path(queue)).output.split()[0])

    def expect_depths(self, after: str, dead: int, source: int) -> None:
        found = self.depth(self.dead), self.depth(self.source)
        expect(f"depths after {after}", found, (dead, source))

    def connection(self) -> list[str]:
        return ["--broker", f"file:{self.folder}"]

    def read_barely(self) -> None:
        self.path(self.dead).read_bytes()

    def consume(self) -> Iterator[list[float]]:
        with (self.folder / f".{self.source}.consumer").open("w") as presence:
            fcntl.flock(presence, fcntl.LOCK_SH)
            while True:
                with (self.folder / f".{self.source}.lock").open("w") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX)
                    with self.path(self.source).open("r+b") as file:
                        taken = file.read().count(b"\n")
                        file.truncate(0)
                yield [time.time()] * taken
                time.sleep(0.002)

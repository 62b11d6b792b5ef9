"""A filled dead-letter queue and its empty source, reached without dlq."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness import Bench, Timing, settle_disk, timed, unique_name, wait_for
from letters import Shape


class Queue(ABC):
    """Both queues are deleted by the bench's clean-up."""

    broker = ""
    dead_suffix = ".dlq"

    def __init__(self, bench: Bench, messages: int, shape: Shape) -> None:
        self.bench, self.messages, self.shape = bench, messages, shape
        self.source = unique_name()
        self.dead = self.source + self.dead_suffix
        # What the broker takes to make one queue, which some commands wait for.
        self.creation_seconds = timed(self.create).seconds / 2
        self.fill()
        self.expect_depths("filling", messages, 0)
        settle_disk()

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def fill(self) -> None:
        """Adds `messages` dead letters."""

    @abstractmethod
    def depth(self, queue: str) -> int: ...

    @abstractmethod
    def connection(self) -> list[str]:
        """The flags that take dlq to the broker."""

    @abstractmethod
    def read_barely(self) -> None:
        """Connects, reads to the end and leaves all in place, as simply as can be."""

    @abstractmethod
    def consume(self) -> Iterator[list[float]]:
        """Takes from the source for ever, giving the times at which messages arrived.

        It first yields once dlq can see it, and then at least once a second.
        """

    def age(self) -> None:
        """Waits until the broker no longer treats the queues as new."""

    def environment(self) -> dict[str, str]:
        return {}

    def reading_flags(self) -> list[str]:
        """What a command needs to read the whole queue."""
        return []

    def sending_flags(self) -> list[str]:
        """What a replay needs to reach the source."""
        return []

    def expect_depths(self, after: str, dead: int, source: int) -> None:
        def depths() -> tuple[int, int]:
            return self.depth(self.dead), self.depth(self.source)

        wait_for(f"depths after {after}", depths, (dead, source))

    def dlq(self, *arguments: str | Path, exits: Sequence[int] = (0,)) -> Timing:
        command = (self.bench.binary, *self.connection(), "--format=json", *arguments)
        return self.bench.run(*command, exits=exits, **self.environment())

    def dlq_lines(self, *arguments: str) -> Timing:
        """For output too long to keep: it becomes the number of lines."""
        command = [str(self.bench.binary), *self.connection(), "--format=jsonl"]
        stage = shlex.join([*command, *arguments])
        return self.bench.pipeline(stage, "wc -l", **self.environment())


Maker = Callable[[Bench, int, Shape], Queue]

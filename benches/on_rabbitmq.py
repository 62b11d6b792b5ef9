"""The races on RabbitMQ. Each contender gets a fresh queue, as a second read is faster."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from harness import BULK, PEERS, Bench, Timing, expect_counts, expect_groups, timed
from letters import Shape
from queues.rabbitmq import ClassicQueue, RemoteQueue
from table import Line, Lines, parts

# What "Move messages" sets, and what a bare client found best.
SHOVEL_PREFETCHES = (1000, 5000)


def dlq_group(queue: ClassicQueue) -> Timing:
    limit = f"--scan-limit={max(queue.messages, 100_000)}"
    timing = expect_groups(queue.dlq("group", queue.dead, limit), queue.messages)
    queue.expect_depths("dlq", queue.messages, 0)
    return timing


def api_group(queue: ClassicQueue) -> Timing:
    def count() -> None:
        get = {"ackmode": "ack_requeue_true", "encoding": "auto", "truncate": 1}
        path = f"queues/{queue.vhost}/{queue.dead}/get"
        causes = Counter(
            message["properties"]["headers"]["x-exception-stacktrace"].partition(":")[0]
            for message in queue.api("POST", path, {"count": queue.messages, **get})
        )
        expect_counts("the peer", list(causes.values()), queue.messages)

    timing = timed(count)
    queue.expect_depths("the peer", queue.messages, 0)
    return timing


def dlq_move(queue: ClassicQueue) -> Timing:
    timing = queue.dlq("replay", queue.dead, "--all", *BULK)
    queue.expect_depths("dlq", 0, queue.messages)
    return timing


def pika_move(queue: ClassicQueue) -> Timing:
    script = PEERS / "pika_move.py"
    timing = queue.bench.run(
        sys.executable, script, queue.url, queue.dead, queue.source
    )
    queue.expect_depths("pika", 0, queue.messages)
    return timing


def shovel(protocol: str, prefetch: int, queue: ClassicQueue) -> Timing:
    uri = queue.url if isinstance(queue, RemoteQueue) else f"amqp:///{queue.vhost}"
    path = f"parameters/shovel/{queue.vhost}/{queue.source}"
    settings: dict[str, object] = {"ack-mode": "on-confirm"}
    for end, name in ("src", queue.dead), ("dest", queue.source):
        values = {"protocol": protocol, "uri": uri, "queue": name, "predeclared": True}
        settings |= {f"{end}-{key}": value for key, value in values.items()}
    if prefetch:
        settings["src-prefetch-count"] = prefetch

    def move() -> None:
        queue.api("PUT", path, {"value": settings})
        queue.bench.cleanup.callback(queue.api, "DELETE", path)
        queue.expect_depths("Shovel", 0, queue.messages)

    return timed(move)


@dataclass(frozen=True)
class Races:
    kind: type[ClassicQueue]
    full_size: int
    shape: Shape
    # How many the slow peers get; none leaves that peer out.
    for_api: int = 0
    for_pika: int = 0
    with_local_shovel: bool = False

    def on_fresh(
        self, bench: Bench, contender: Callable[[ClassicQueue], Timing], size: int = 0
    ) -> Timing:
        messages = bench.count(size or self.full_size)
        with bench.apart() as own:
            return contender(self.kind(own, messages, self.shape))

    def group(self, bench: Bench) -> Lines:
        line = Line(
            "group", bench.count(self.full_size), self.on_fresh(bench, dlq_group)
        )
        peer = self.on_fresh(bench, api_group, self.for_api)
        yield line.against("management API get", peer, 4, bench.count(self.for_api))

    def replay(self, bench: Bench) -> Lines:
        line = Line(
            "replay", bench.count(self.full_size), self.on_fresh(bench, dlq_move)
        )
        if self.for_pika:
            peer = self.on_fresh(bench, pika_move, self.for_pika)
            yield line.against("pika script", peer, 15, bench.count(self.for_pika))
        shovels = {
            prefetch: self.on_fresh(bench, partial(shovel, "amqp091", prefetch))
            for prefetch in SHOVEL_PREFETCHES
        }
        best, other = sorted(shovels, key=lambda prefetch: shovels[prefetch].seconds)
        goal = 1.5 if self.kind is RemoteQueue else 0.8
        note = f"with prefetch {other:,}, Shovel took {shovels[other].seconds:.3g} s"
        yield replace(line, note=note).against(
            f"Shovel, prefetch {best:,}", shovels[best], goal
        )
        if self.with_local_shovel:
            peer = self.on_fresh(bench, partial(shovel, "local", 0))
            yield line.against("Shovel, `local` protocol", peer)

    def __call__(self, bench: Bench) -> Lines:
        races = {"group": partial(self.group, bench)} if self.for_api else {}
        return parts(bench, races | {"replay": partial(self.replay, bench)})

"""The races on Kafka. All read one topic, and each replay goes through a new ledger."""

from collections.abc import Callable
from functools import partial

import letters
from harness import (
    BULK,
    Bench,
    Timing,
    expect,
    expect_counted_lines,
    expect_groups,
    fastest,
    settle_disk,
)
from queues.kafka import KafkaQueue, address
from table import Line, Lines, parts

FETCHING = (
    "-X fetch.wait.max.ms=10 -X max.partition.fetch.bytes=8000000"
    # kcat's librdkafka may predate fetch.queue.backoff.ms: a full queue would stall it.
    " -X queued.min.messages=10000000 -X queued.max.messages.kbytes=2097151"
)
SENDING = "-X enable.idempotence=true -X linger.ms=20"
# kcat -J gives headers as [name, value, ...], and the exception comes first.
EXCEPTION = ".headers[1]"


def consume(queue: KafkaQueue, output: str) -> str:
    return f"kcat -C -b {address()} -t {queue.dead} -e -q {FETCHING} {output}"


def group(queue: KafkaQueue) -> Lines:
    def count(*stages: str) -> Timing:
        peer = queue.bench.pipeline(*stages, "sort", "uniq -c")
        return expect_counted_lines(peer, queue.messages)

    # It goes first, and so warms the broker for the others.
    grep = "grep -o '^kafka_dlt-exception-fqcn=[^,]*'"
    headers_only = fastest(partial(count, consume(queue, r"-f '%h\n'"), grep))
    dlq = fastest(lambda: expect_groups(queue.dlq("group", queue.dead), queue.messages))
    peer = fastest(partial(count, consume(queue, "-J"), f"jq -r '{EXCEPTION}'"))
    line = Line("group", queue.messages, dlq)
    yield line.against("kcat -J, jq, sort, uniq", peer, 8)
    yield line.against("kcat -f %h, grep, sort, uniq", headers_only)


def race(queue: KafkaQueue, sent: int, flags: list[str], *stages: str) -> list[Timing]:
    def with_dlq() -> Timing:
        timing = queue.dlq("replay", queue.dead, *BULK, *flags)
        queue.forget()
        return timing

    def with_kcat() -> Timing:
        produce = f"kcat -P -b {address()} -t {queue.source} -K '|' {SENDING}"
        return queue.bench.pipeline(*stages, produce)

    def checked(contender: Callable[[], Timing]) -> Timing:
        before = queue.depth(queue.source)
        settle_disk()
        timing = contender()
        expect(f"sent {contender.__name__}", queue.depth(queue.source) - before, sent)
        return timing

    return [fastest(partial(checked, one)) for one in (with_dlq, with_kcat)]


def replay_cause(queue: KafkaQueue) -> Lines:
    cause = letters.FIRST_EXCEPTION
    select = f"""jq -r 'select({EXCEPTION} == "{cause}") | .key + "|" + .payload'"""
    flags = ["--reason", cause.rpartition(".")[2]]
    sent = letters.with_cause(queue.messages)
    dlq, peer = race(queue, sent, flags, consume(queue, "-J"), select)
    line = Line("replay-cause", queue.messages, dlq)
    yield line.against("kcat -J, jq, kcat -P", peer, 5)


def replay_all(queue: KafkaQueue) -> Lines:
    dlq, peer = race(queue, queue.messages, ["--all"], consume(queue, "-K '|'"))
    yield Line("replay", queue.messages, dlq).against("kcat -C, kcat -P", peer, 1)


def against_kcat(full_size: int, shape: letters.Shape, bench: Bench) -> Lines:
    queue = KafkaQueue(bench, bench.count(full_size), shape)
    races = {"group": group, "replay-cause": replay_cause, "replay": replay_all}
    yield from parts(bench, {name: partial(one, queue) for name, one in races.items()})

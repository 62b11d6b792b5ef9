"""Rows on Kafka. All read one topic, each through a new ledger."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache

import letters
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec
from harness import (
    BULK,
    Bench,
    Result,
    Row,
    Timing,
    expect,
    expect_counted_lines,
    expect_groups,
    unique_name,
)

PARTITIONS = 3
SOURCE = unique_name()
TOPIC = f"{SOURCE}-dlt"
FETCHING = (
    "-X fetch.wait.max.ms=10 -X max.partition.fetch.bytes=8000000"
    # kcat's librdkafka may predate fetch.queue.backoff.ms: a full queue would stall it.
    " -X queued.min.messages=10000000 -X queued.max.messages.kbytes=2097151"
)
SENDING = "-X enable.idempotence=true -X linger.ms=20"
# kcat -J gives headers as [name, value, ...], and the exception comes first.
EXCEPTION = ".headers[1]"


def address() -> str:
    return os.environ["DLQ_TEST_KAFKA"]


@cache
def admin() -> AdminClient:
    return AdminClient({"bootstrap.servers": address()})


def create(topic: str, cleanup: ExitStack) -> None:
    admin().create_topics([NewTopic(topic, PARTITIONS, 1)])[topic].result()
    cleanup.callback(delete, topic)


def delete(topic: str) -> None:
    if topic in admin().list_topics(timeout=30).topics:
        admin().delete_topics([topic])[topic].result()


def records(topic: str) -> int:
    ends = {TopicPartition(topic, n): OffsetSpec.latest() for n in range(PARTITIONS)}
    return sum(end.result().offset for end in admin().list_offsets(ends).values())


def seed(bench: Bench) -> int:
    messages = bench.count(1_000_000)
    if TOPIC in admin().list_topics(timeout=30).topics:
        return messages
    create(TOPIC, bench.shared_cleanup)
    create(SOURCE, bench.shared_cleanup)
    producer = Producer(
        {"bootstrap.servers": address(), "linger.ms": 50, "enable.idempotence": True}
    )
    causes = [letters.kafka_headers(n, SOURCE) for n in range(len(letters.CAUSES))]
    flush_every = min(50_000, 100_000_000 // bench.body_bytes)
    for index in range(messages):
        number = letters.number(index)
        headers = [
            (name, value.replace(letters.SLOT, number))
            for name, value in causes[index % len(causes)]
        ]
        body = letters.body(index, bench.body_bytes)
        producer.produce(TOPIC, body, f"order-{number}", headers=headers)
        if index % flush_every == 0:
            producer.flush()
    producer.flush()
    expect("records seeded", records(TOPIC), messages)
    return messages


def run_dlq(bench: Bench, command: str, *flags: str) -> Timing:
    ledger = unique_name()
    bench.cleanup.callback(delete, ledger)
    return bench.dlq(f"kafka://{address()}", "--ledger", ledger, command, TOPIC, *flags)


def consume(output: str) -> str:
    return f"kcat -C -b {address()} -t {TOPIC} -e -q {FETCHING} {output}"


def produce() -> str:
    return f"kcat -P -b {address()} -t {SOURCE} -K '|' {SENDING}"


def sending(who: str, wanted: int, contender: Callable[[], Timing]) -> Timing:
    before = records(SOURCE)
    timing = contender()
    expect(f"records sent by {who}", records(SOURCE) - before, wanted)
    return timing


def group(bench: Bench) -> Result:
    messages = seed(bench)
    dlq = run_dlq(bench, "group")
    expect_groups(dlq, messages)
    peer = bench.pipeline(consume("-J"), f"jq -r '{EXCEPTION}'", "sort", "uniq -c")
    expect_counted_lines(peer, messages)
    return Result(messages, dlq, peer)


def race(bench: Bench, sent: int, flags: list[str], *stages: str) -> list[Timing]:
    return [
        sending("dlq", sent, lambda: run_dlq(bench, "replay", *BULK, *flags)),
        sending("kcat", sent, lambda: bench.pipeline(*stages, produce())),
    ]


def replay_cause(bench: Bench) -> Result:
    messages = seed(bench)
    cause = letters.FIRST_EXCEPTION
    select = f"""jq -r 'select({EXCEPTION} == "{cause}") | .key + "|" + .payload'"""
    flags = ["--reason", cause.rpartition(".")[2]]
    dlq, peer = race(bench, letters.tally(messages), flags, consume("-J"), select)
    return Result(messages, dlq, peer)


def replay_all(bench: Bench) -> Result:
    messages = seed(bench)
    dlq, peer = race(bench, messages, ["--all"], consume("-K '|'"))
    return Result(messages, dlq, peer)


ROWS = (
    Row("kafka-group", group, "kcat -J, jq, sort, uniq", 8),
    Row("kafka-replay-cause", replay_cause, "kcat -J, jq, kcat -P", 5),
    Row("kafka-replay-all", replay_all, "kcat -C, kcat -P", 1),
)

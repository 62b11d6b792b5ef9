"""Topics on Kafka."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial

import letters
from confluent_kafka import Consumer
from confluent_kafka.admin import AdminClient, NewTopic
from harness import unique_name, wait_for

from queues import Queue, kafka_wire

PARTITIONS = 3
# The broker's clock tells when a record arrived, and a deleted topic frees its disk.
TOPIC_CONFIG = {"message.timestamp.type": "LogAppendTime", "file.delete.delay.ms": "0"}


def address() -> str:
    return os.environ["DLQ_TEST_KAFKA"]


@cache
def admin() -> AdminClient:
    return AdminClient({"bootstrap.servers": address()})


def delete_topics(prefix: str) -> None:
    topics = admin().list_topics(timeout=30).topics
    if ours := [topic for topic in topics if topic.startswith(prefix)]:
        for deletion in admin().delete_topics(ours).values():
            deletion.result()


def ends(topic: str) -> list[int]:
    return kafka_wire.ends(address(), topic, PARTITIONS)


class KafkaQueue(Queue):
    broker = "kafka"
    dead_suffix = "-dlt"

    def create(self) -> None:
        self.forget()
        self.bench.cleanup.callback(delete_topics, self.source)
        for topic in self.source, self.dead:
            new = NewTopic(topic, PARTITIONS, 1, config=TOPIC_CONFIG)
            admin().create_topics([new])[topic].result()
            wait_for("a new topic's ends", partial(ends, topic), [0] * PARTITIONS)

    def forget(self) -> None:
        """With a new ledger, every record is a dead letter again."""
        self.ledger = f"{self.source}-ledger-{unique_name()}"

    def fill(self) -> None:
        encode = partial(kafka_wire.encode, source=self.source)
        pieces = letters.encoded(self.shape, self.messages, encode)
        kafka_wire.produce(address(), self.dead, PARTITIONS, pieces)

    def depth(self, queue: str) -> int:
        return sum(ends(queue))

    def expect_depths(self, after: str, dead: int, source: int) -> None:
        """Only dlq reads its ledger, so a wrong mark shows in the next command's count."""
        wait_for(f"records after {after}", partial(self.depth, self.source), source)

    def connection(self) -> list[str]:
        return ["--broker", f"kafka://{address()}", "--ledger", self.ledger]

    def read_barely(self) -> None:
        quick = "-Xfetch.wait.max.ms=10"
        self.bench.run("kcat", "-Ceq", "-b", address(), "-t", self.dead, quick)

    def consume(self) -> Iterator[list[float]]:
        settings = {
            "bootstrap.servers": address(),
            "group.id": self.source,
            "auto.offset.reset": "earliest",
            "auto.commit.interval.ms": 1000,
        }
        with closing(Consumer(settings)) as consumer:
            consumer.subscribe([self.source])
            wait_for(
                "a consumer",
                lambda: consumer.poll(0.1) or len(consumer.assignment()),
                PARTITIONS,
            )
            while True:
                yield [one.timestamp()[1] / 1000 for one in consumer.consume(500, 0.05)]

"""Every row, with its full size, in the order in which they run."""

from collections.abc import Callable
from functools import partial

import guarded
import on_file
import on_kafka
import on_rabbitmq
import on_sqs
import sizes
import year
from letters import LARGE, SMALL, USUAL
from queues import Queue
from queues.file import FileQueue
from queues.kafka import KafkaQueue
from queues.rabbitmq import ClassicQueue, QuorumQueue, RemoteQueue
from queues.sqs import RemoteFifoQueue, RemoteSqsQueue, SqsQueue
from table import Lines, Row

RABBITMQ_RACES = {
    "": on_rabbitmq.Races(ClassicQueue, 100_000, USUAL, 20_000, 10_000, True),
    "-20ms": on_rabbitmq.Races(RemoteQueue, 100_000, USUAL),
    "-quorum": on_rabbitmq.Races(QuorumQueue, 100_000, USUAL, 2_000, 2_000),
    "-small": on_rabbitmq.Races(ClassicQueue, 100_000, SMALL, 10_000, 10_000),
    "-large": on_rabbitmq.Races(ClassicQueue, 3_000, LARGE, 3_000, 3_000),
}
SQS_RACES = {
    "": on_sqs.Races(RemoteSqsQueue, 30_000, USUAL, 600),
    "-fifo": on_sqs.Races(RemoteFifoQueue, 5_000, USUAL, 600),
    "-small": on_sqs.Races(RemoteSqsQueue, 30_000, SMALL, 300),
    "-large": on_sqs.Races(RemoteSqsQueue, 2_000, LARGE, 200),
}
STREAMS = {"": (1_000_000, USUAL), "-small": (500_000, SMALL), "-large": (5_000, LARGE)}

KINDS: dict[str, type[Queue]] = {
    "file": FileQueue,
    "kafka": KafkaQueue,
    "rabbitmq": ClassicQueue,
    "rabbitmq-quorum": QuorumQueue,
    "rabbitmq-20ms": RemoteQueue,
    "sqs": SqsQueue,
    "sqs-20ms": RemoteSqsQueue,
}
THE_REST = {"file": 100_000, "kafka": 100_000, "rabbitmq": 50_000, "sqs": 5_000}
INSTANT = ("file", "kafka", "rabbitmq", "rabbitmq-quorum", "sqs")
GUARDED = ("file", "kafka", "rabbitmq", "rabbitmq-20ms", "sqs-20ms")
GUARDED_RATE = 1_000
TENFOLD = {"file": 10_000_000, "kafka": 10_000_000, "rabbitmq": 1_000_000}


def every_row() -> list[Row]:
    rows = [Row("help", "", on_file.start_up)]
    for name, size in STREAMS.items():
        rows += [Row(f"peers-file{name}", "", partial(on_file.group, *size))]
    for name, size in STREAMS.items():
        rows += [
            Row(f"peers-kafka{name}", "kafka", partial(on_kafka.against_kcat, *size))
        ]
    for name, on_amqp in RABBITMQ_RACES.items():
        rows += [Row(f"peers-rabbitmq{name}", "rabbitmq", on_amqp)]
    for name, on_http in SQS_RACES.items():
        rows += [Row(f"peers-sqs{name}", "sqs", on_http)]

    def add(family: str, name: str, measure: Callable[..., Lines], *size: int) -> None:
        kind = KINDS[name]
        rows.append(Row(f"{family}-{name}", kind.broker, partial(measure, kind, *size)))

    for name in INSTANT:
        add("instant", name, sizes.instant)
    rows += [Row("year-kafka", "kafka", year.behind_a_year)]
    for name in GUARDED:
        add("guarded", name, guarded.replay, GUARDED_RATE)
    for name, messages in THE_REST.items():
        add("rest", name, sizes.the_rest, messages)
    for name, messages in TENFOLD.items():
        add("tenfold", name, sizes.tenfold, messages)
    return rows

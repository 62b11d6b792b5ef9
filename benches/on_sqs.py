"""Rows on SQS, over a 20 ms round trip, timed from the first arrival to the last."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import boto3
import letters
from delay import delayed
from harness import BULK, PEERS, Bench, Result, Row, Timing, expect, unique_name

REGION, DUMMY = "us-east-1", "test-only"
# Takes the dead-letter queue, the target and the environment.
Mover = Callable[[Bench, str, str, dict[str, str]], Timing]


def entry(index: int, body_bytes: int) -> dict[str, object]:
    exception, message, _ = letters.failure(index % len(letters.CAUSES))
    attributes = {
        "ErrorCode": exception,
        "ErrorMessage": message.replace(letters.SLOT, letters.number(index)),
        "RequestID": f"request-{letters.number(index)}",
    }
    return {
        "Id": str(index),
        "MessageBody": letters.body(index, body_bytes),
        "MessageAttributes": {
            name: {"DataType": "String", "StringValue": value}
            for name, value in attributes.items()
        },
    }


def move(bench: Bench, messages: int, mover: Mover) -> tuple[Timing, float]:
    """The time from the first arrival to the last, and that of the whole process."""
    endpoint = os.environ["DLQ_TEST_SQS_ENDPOINT"]
    sqs = boto3.client(
        "sqs",
        region_name=REGION,
        endpoint_url=endpoint,
        aws_access_key_id=DUMMY,
        aws_secret_access_key=DUMMY,
    )
    target = unique_name()
    dead = f"{target}-dlq"
    urls = [sqs.create_queue(QueueName=name)["QueueUrl"] for name in (dead, target)]
    for url in urls:
        bench.cleanup.callback(sqs.delete_queue, QueueUrl=url)

    def seed(first: int) -> None:
        indexes = range(first, min(first + 10, messages))
        entries = [entry(index, bench.body_bytes) for index in indexes]
        sqs.send_message_batch(QueueUrl=urls[0], Entries=entries)

    def depth(url: str) -> int:
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        answer = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=names)
        return sum(int(answer["Attributes"][name]) for name in names)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(seed, range(0, messages, 10)))
    expect("messages seeded", depth(urls[0]), messages)
    # A word from the bodies, so that an empty send that tests permission is no arrival.
    with delayed(endpoint, marker=b"currency") as link:
        environment = {
            "AWS_ENDPOINT_URL": link.url,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ACCESS_KEY_ID": DUMMY,
            "AWS_SECRET_ACCESS_KEY": DUMMY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        whole = mover(bench, dead, target, environment)
    expect("depths after the move", [depth(url) for url in urls], [0, messages])
    return replace(whole, seconds=link.sightings[-1] - link.sightings[0]), whole.seconds


def with_dlq(bench: Bench, dead: str, target: str, env: dict[str, str]) -> Timing:
    flags = ("--all", "--to", target, *BULK)
    return bench.dlq(f"sqs://{REGION}", "replay", dead, *flags, **env)


def with_sqs_mover(bench: Bench, dead: str, target: str, env: dict[str, str]) -> Timing:
    program = Path(sys.executable).with_name("sqsmover")
    return bench.run(program, "-s", dead, "-d", target, **env)


def with_boto3(bench: Bench, dead: str, target: str, env: dict[str, str]) -> Timing:
    return bench.run(sys.executable, PEERS / "boto3_move.py", dead, target, **env)


def against(mover: Mover, bench: Bench) -> Result:
    messages, fewer = bench.count(30_000), bench.count(1_500)
    dlq, whole = move(bench, messages, with_dlq)
    peer, _ = move(bench, fewer, mover)
    return Result(messages, dlq, peer, fewer, f"dlq's whole process: {whole:.1f} s")


ROWS = (
    Row("sqs-mover-20ms", partial(against, with_sqs_mover), "sqs-mover", 40),
    Row("sqs-boto3-20ms", partial(against, with_boto3), "boto3 batch loop", 40),
)

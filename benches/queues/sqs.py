"""Queues on an SQS server that checks no signatures, through its JSON protocol."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import letters
from delay import delayed
from harness import WorkNotDone

from queues import Queue

REGION, DUMMY = "us-east-1", "test-only"
BATCH = 10
COUNTERS = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]


def endpoint() -> str:
    return os.environ["DLQ_TEST_SQS_ENDPOINT"]


def post(action: str, content: bytes) -> Any:
    headers = {
        "X-Amz-Target": f"AmazonSQS.{action}",
        "Content-Type": "application/x-amz-json-1.0",
    }
    with closing(HTTPConnection(urlsplit(endpoint()).netloc, timeout=60)) as link:
        link.request("POST", "/", content, headers)
        response = link.getresponse()
        answer = response.read()
    if response.status != 200:
        raise WorkNotDone(f"{action}: {answer[:300]!r}")
    return json.loads(answer or "{}")


def call(action: str, **members: object) -> Any:
    return post(action, json.dumps(members).encode())


def delete_queues(prefix: str) -> None:
    for url in call("ListQueues", QueueNamePrefix=prefix).get("QueueUrls", []):
        call("DeleteQueue", QueueUrl=url)


def receive(url: str) -> list[Any]:
    """The shortest long poll. A short poll's empty answer proves nothing."""
    wanted = {"MaxNumberOfMessages": BATCH, "AttributeNames": ["SentTimestamp"]}
    answer = call("ReceiveMessage", QueueUrl=url, WaitTimeSeconds=1, **wanted)
    return list(answer.get("Messages", []))


def settle(action: str, url: str, batch: list[Any], **members: object) -> None:
    entries = [
        {"Id": str(n), "ReceiptHandle": message["ReceiptHandle"], **members}
        for n, message in enumerate(batch)
    ]
    call(action, QueueUrl=url, Entries=entries)


class SqsQueue(Queue):
    broker = "sqs"
    dead_suffix = "-dlq"
    fifo_groups = 0

    def create(self) -> None:
        self.endpoint = endpoint()
        self.bench.cleanup.callback(delete_queues, self.source)
        self.urls: dict[str, str] = {}
        attributes = {}
        if self.fifo_groups:
            self.dead, self.source = f"{self.dead}.fifo", f"{self.source}.fifo"
            attributes["FifoQueue"] = "true"
        self.create_one(self.dead, attributes)
        arn = self.attributes(self.dead, ["QueueArn"])["QueueArn"]
        policy = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": 1})
        # A failure comes back in one visibility timeout, and the guard watches so long.
        retries = {"RedrivePolicy": policy, "VisibilityTimeout": "1"}
        self.create_one(self.source, attributes | retries)

    def create_one(self, name: str, attributes: dict[str, str]) -> None:
        answer = call("CreateQueue", QueueName=name, Attributes=attributes)
        self.urls[name] = answer["QueueUrl"]

    def attributes(self, queue: str, names: list[str]) -> Any:
        url = self.urls[queue]
        answer = call("GetQueueAttributes", QueueUrl=url, AttributeNames=names)
        return answer["Attributes"]

    def fill(self) -> None:
        for piece in letters.encoded(self.shape, self.messages, self.encode):
            post("SendMessageBatch", piece)

    def encode(self, block: Sequence[letters.Letter]) -> list[bytes]:
        requests = (
            {"QueueUrl": self.urls[self.dead], "Entries": list(map(self.entry, batch))}
            for batch in letters.batches(block, BATCH)
        )
        return [json.dumps(request).encode() for request in requests]

    def entry(self, letter: letters.Letter) -> dict[str, object]:
        entry: dict[str, object] = {
            "Id": str(letter.index),
            "MessageBody": letter.body,
            "MessageAttributes": {
                name: {"DataType": "String", "StringValue": value}
                for name, value in letter.sqs_attributes().items()
            },
        }
        if self.fifo_groups:
            entry["MessageGroupId"] = f"customer-{letter.index % self.fifo_groups}"
            entry["MessageDeduplicationId"] = letter.key
        return entry

    def depth(self, queue: str) -> int:
        return sum(map(int, self.attributes(queue, COUNTERS).values()))

    def connection(self) -> list[str]:
        return ["--broker", f"sqs://{REGION}"]

    def sending_flags(self) -> list[str]:
        """These are Lambda's dead letters, which name no queue."""
        return ["--to", self.source]

    def environment(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ACCESS_KEY_ID": DUMMY,
            "AWS_SECRET_ACCESS_KEY": DUMMY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def read_barely(self) -> None:
        url, held = self.urls[self.dead], []
        while batch := receive(url):
            held.append(batch)
        for batch in held:
            settle("ChangeMessageVisibilityBatch", url, batch, VisibilityTimeout=0)

    def consume(self) -> Iterator[list[float]]:
        url = self.urls[self.source]
        yield []
        while True:
            if batch := receive(url):
                settle("DeleteMessageBatch", url, batch)
            yield [int(one["Attributes"]["SentTimestamp"]) / 1000 for one in batch]


class RemoteSqsQueue(SqsQueue):
    """Contenders reach it over a 20 ms round trip."""

    def create(self) -> None:
        super().create()
        # A word from the bodies, so that an empty send that tests permission is no arrival.
        link = delayed(self.endpoint, marker=b"currency")
        self.link = self.bench.cleanup.enter_context(link)
        self.endpoint = self.link.url


class RemoteFifoQueue(RemoteSqsQueue):
    def create(self) -> None:
        # Twice as deep as the ten that SQS shows of a group.
        self.fifo_groups = self.messages // 20
        super().create()

"""Durable queues of persistent messages on RabbitMQ."""

import base64
import json
import os
import socket
import time
import urllib.request
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

import letters
import pika
from delay import delayed
from harness import wait_for
from pika import frame, spec

from queues import Queue

FRAME_BYTES = 131_072


def method(channel: int, content: Any) -> bytes:
    return bytes(frame.Method(channel, content).marshal())


class ClassicQueue(Queue):
    broker = "rabbitmq"
    queue_type = "classic"

    def create(self) -> None:
        self.url = os.environ["DLQ_TEST_RABBITMQ_URL"]
        self.management = os.environ["DLQ_TEST_RABBITMQ_MANAGEMENT"]
        self.login = pika.URLParameters(self.url)
        self.login.heartbeat = 0
        self.vhost = quote(self.login.virtual_host, safe="")
        cleanup = self.bench.cleanup
        self.channel = cleanup.enter_context(self.connect()).channel()
        route = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": self.dead}
        for queue, more in (self.source, route), (self.dead, {}):
            arguments = {"x-queue-type": self.queue_type, **more}
            self.channel.queue_declare(queue, durable=True, arguments=arguments)
            cleanup.callback(self.channel.queue_delete, queue)
        cleanup.callback(self.channel.queue_delete, f"{self.dead}.quarantine")

    def connect(self) -> Any:
        return pika.BlockingConnection(self.login)

    def fill(self) -> None:
        """Writes ready-made frames to a socket, as pika's own publishing is slow."""
        user = self.login.credentials
        secret = f"\0{user.username}\0{user.password}"
        greetings = (
            frame.ProtocolHeader().marshal(),
            method(0, spec.Connection.StartOk({}, "PLAIN", secret)),
            method(0, spec.Connection.TuneOk(1, FRAME_BYTES, 0))
            + method(0, spec.Connection.Open(self.login.virtual_host)),
            method(1, spec.Channel.Open()),
        )
        with (
            socket.create_connection((self.login.host, self.login.port), 120) as link,
            link.makefile("rb") as replies,
        ):
            for greeting in greetings:
                link.sendall(greeting)
                replies.read(int.from_bytes(replies.read(7)[3:], "big") + 1)
            for piece in letters.encoded(self.shape, self.messages, self.encode):
                link.sendall(piece)
            self.expect_depths("filling", self.messages, 0)

    def encode(self, block: Sequence[letters.Letter]) -> list[bytes]:
        publish = method(1, spec.Basic.Publish(routing_key=self.dead))
        frames = []
        for letter in block:
            properties = spec.BasicProperties(
                content_type="application/json",
                delivery_mode=2,
                message_id=letter.key,
                headers=letter.amqp_headers(self.source),
            )
            header = frame.Header(1, len(letter.body), properties).marshal()
            frames += [publish, header, frame.Body(1, letter.body.encode()).marshal()]
        return [b"".join(frames)]

    def depth(self, queue: str) -> int:
        return int(self.channel.queue_declare(queue, passive=True).method.message_count)

    def api(self, verb: str, path: str, content: Any = None) -> Any:
        user = self.login.credentials
        token = base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
        request = urllib.request.Request(
            f"{self.management}/api/{path}",
            json.dumps(content).encode() if content else None,
            {"Authorization": f"Basic {token}", "Content-Type": "application/json"},
            method=verb,
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=self.bench.patience_seconds) as response:
            return json.loads(response.read() or "null")

    def age(self) -> None:
        def have_statistics() -> bool:
            return all(
                "memory" in one
                for one in self.api("GET", f"queues/{self.vhost}")
                if one["name"].startswith(self.source)
            )

        wait_for("the API's first statistics", have_statistics, True)

    def connection(self) -> list[str]:
        return ["--broker", self.url, "--management", self.management]

    def reading_flags(self) -> list[str]:
        # A queue that can be held would not be rotated, and so not be the same work.
        rotating = ["--rotate", "--scan-limit=50000"]
        return rotating if self.shape is letters.TINY else []

    def read_barely(self) -> None:
        with self.connect() as connection:
            deliveries = connection.channel().consume(self.dead)
            for _ in range(self.messages):
                next(deliveries)
        self.expect_depths("a bare read", self.messages, 0)

    def consume(self) -> Iterator[list[float]]:
        with self.connect() as connection:
            channel = connection.channel()
            channel.basic_qos(prefetch_count=100)
            for delivery, _, _ in channel.consume(self.source, inactivity_timeout=0.1):
                yield [time.time()] if delivery else []
                if delivery:
                    channel.basic_ack(delivery.delivery_tag)


class QuorumQueue(ClassicQueue):
    queue_type = "quorum"


class RemoteQueue(ClassicQueue):
    """Contenders reach it over a 20 ms round trip."""

    def create(self) -> None:
        super().create()
        enter = self.bench.cleanup.enter_context
        self.url = enter(delayed(self.url)).url
        self.management = enter(delayed(self.management)).url

"""Rows on RabbitMQ: persistent messages on durable queues, confirms on."""

import base64
import json
import os
import socket
import sys
import time
import urllib.request
from collections import Counter
from functools import partial
from typing import Any
from urllib.parse import quote

import letters
import pika
from delay import delayed
from harness import (
    BULK,
    PEERS,
    Bench,
    Result,
    Row,
    Timing,
    expect,
    expect_counts,
    expect_groups,
    unique_name,
    wait_for,
)
from pika import frame, spec

FRAME_BYTES = 131_072
SHOVEL_PREFETCH = 5000


class Queues:
    """A dead-letter queue with messages in it, and its empty source."""

    def __init__(self, bench: Bench, messages: int) -> None:
        self.bench, self.messages = bench, messages
        self.url = os.environ["DLQ_TEST_RABBITMQ_URL"]
        self.management = os.environ["DLQ_TEST_RABBITMQ_MANAGEMENT"]
        self.login = pika.URLParameters(self.url)
        self.login.heartbeat = 0
        self.vhost = quote(self.login.virtual_host, safe="")
        connection = bench.cleanup.enter_context(pika.BlockingConnection(self.login))
        self.channel = connection.channel()
        self.source = unique_name()
        self.dead = f"{self.source}.dlq"
        for queue in self.source, self.dead:
            self.channel.queue_declare(
                queue, durable=True, arguments={"x-queue-type": "classic"}
            )
            bench.cleanup.callback(self.channel.queue_delete, queue)
        self.seed()

    def seed(self) -> None:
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
        size = len(letters.body(0, self.bench.body_bytes))
        starts = [self.publish_frames(n, size) for n in range(len(letters.CAUSES))]
        slot, step = letters.SLOT.encode(), FRAME_BYTES - 8
        with (
            socket.create_connection((self.login.host, self.login.port), 120) as link,
            link.makefile("rwb", 1 << 20) as wire,
        ):
            for greeting in greetings:
                wire.write(greeting)
                wire.flush()
                wire.read(int.from_bytes(wire.read(7)[3:], "big") + 1)
            for index in range(self.messages):
                number = letters.number(index).encode()
                wire.write(starts[index % len(starts)].replace(slot, number))
                body = letters.body(index, self.bench.body_bytes).encode()
                for at in range(0, size, step):
                    wire.write(frame.Body(1, body[at : at + step]).marshal())
            wire.flush()
            wait_for("messages seeded", self.depths, (self.messages, 0))

    def publish_frames(self, cause: int, size: int) -> bytes:
        properties = spec.BasicProperties(
            content_type="application/json",
            delivery_mode=2,
            message_id=f"order-{letters.SLOT}",
            headers=letters.amqp_headers(cause, self.source),
        )
        publish = method(1, spec.Basic.Publish(routing_key=self.dead))
        return publish + bytes(frame.Header(1, size, properties).marshal())

    def depths(self) -> tuple[int, ...]:
        return tuple(
            self.channel.queue_declare(queue, passive=True).method.message_count
            for queue in (self.dead, self.source)
        )

    def wait_until_moved(self, who: str, moved: int) -> None:
        wait_for(f"depths after {who}", self.depths, (self.messages - moved, moved))

    def empty_source(self) -> None:
        self.channel.queue_purge(self.source)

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
        with direct.open(request, timeout=1800) as response:
            return json.loads(response.read() or "null")

    def move_away(self) -> None:
        """From now on, contenders reach the broker over a 20 ms round trip."""
        enter = self.bench.cleanup.enter_context
        self.url = enter(delayed(self.url)).url
        self.management = enter(delayed(self.management)).url

    def dlq(self, command: str, *flags: str) -> Timing:
        api = ("--management", self.management)
        return self.bench.dlq(self.url, *api, command, self.dead, *flags)

    def replay_all(self) -> Timing:
        timing = self.dlq("replay", "--all", *BULK)
        self.wait_until_moved("dlq", self.messages)
        self.empty_source()
        return timing

    def shovel(self, uri: str) -> Timing:
        path = f"parameters/shovel/{self.vhost}/{self.source}"
        settings = {
            "src-uri": uri,
            "src-queue": self.dead,
            "src-prefetch-count": SHOVEL_PREFETCH,
            "dest-uri": uri,
            "dest-queue": self.source,
            "ack-mode": "on-confirm",
        }
        start = time.perf_counter()
        self.api("PUT", path, {"value": settings})
        try:
            self.wait_until_moved("Shovel", self.messages)
            return Timing(time.perf_counter() - start)
        finally:
            self.api("DELETE", path)


def method(channel: int, content: Any) -> bytes:
    return bytes(frame.Method(channel, content).marshal())


def group(bench: Bench) -> Result:
    messages = bench.count(100_000)
    # A queue for each, since a second read is faster than the first.
    ours = Queues(bench, messages)
    dlq = ours.dlq("group", "--scan-limit", str(max(messages, 100_000)))
    expect_groups(dlq, messages)
    ours.wait_until_moved("dlq", 0)

    theirs = Queues(bench, messages)
    get = {
        "count": messages,
        "ackmode": "ack_requeue_true",
        "encoding": "auto",
        "truncate": 1,
    }
    start = time.perf_counter()
    causes = Counter(
        message["properties"]["headers"]["x-exception-stacktrace"].partition(":")[0]
        for message in theirs.api(
            "POST", f"queues/{theirs.vhost}/{theirs.dead}/get", get
        )
    )
    peer = Timing(time.perf_counter() - start)
    expect_counts("the peer", list(causes.values()), messages)
    theirs.wait_until_moved("the peer", 0)
    return Result(messages, dlq, peer)


def against_pika(bench: Bench) -> Result:
    messages, fewer = bench.count(200_000), bench.count(20_000)
    dlq = Queues(bench, messages).replay_all()
    theirs = Queues(bench, fewer)
    script = PEERS / "pika_move.py"
    peer = bench.run(sys.executable, script, theirs.url, theirs.dead, theirs.source)
    theirs.wait_until_moved("pika", fewer)
    return Result(messages, dlq, peer, fewer)


def against_shovel(bench: Bench, remote: bool) -> Result:
    queues = Queues(bench, bench.count(200_000))
    if remote:
        queues.move_away()
    dlq = queues.replay_all()
    queues.seed()
    peer = queues.shovel(queues.url if remote else f"amqp:///{queues.vhost}")
    return Result(queues.messages, dlq, peer)


def replay_tenth(bench: Bench) -> Result:
    queues = Queues(bench, bench.count(50_000))
    limit = ("--scan-limit", str(max(queues.messages, 100_000)))
    dlq = queues.dlq("replay", "--where", ".tenth == 0", *limit, *BULK)
    tenth = len(range(0, queues.messages, 10))
    expect("sent", dlq.json()["sent"], tenth)
    queues.wait_until_moved("dlq", tenth)
    return Result(queues.messages, dlq)


ROWS = (
    Row("rabbitmq-group", group, "management API get", 4),
    Row("rabbitmq-pika", against_pika, "pika script", 15),
    Row("rabbitmq-shovel", partial(against_shovel, remote=False), "Shovel", 0.8),
    Row("rabbitmq-shovel-20ms", partial(against_shovel, remote=True), "Shovel", 1.5),
    Row("rabbitmq-replay-tenth", replay_tenth),
)

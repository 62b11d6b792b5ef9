"""Fills a topic on a single node with ready-made batches, as a client is far slower."""

import socket
import struct
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import google_crc32c
from harness import expect
from letters import Letter, batches

BATCH_BYTES = 900_000
# A call's key and version.
PRODUCE, LIST_OFFSETS = (0, 3), (2, 1)
RECORD_FORMAT = 2
NO_PRODUCER = struct.pack(">qhi", -1, -1, -1)


def varint(number: int) -> bytes:
    rest, digits = number << 1, bytearray()
    while rest > 0x7F:
        digits.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*digits, rest])


def sized(content: bytes) -> bytes:
    return varint(len(content)) + content


def record(offset: int, letter: Letter, source: str) -> bytes:
    headers = letter.kafka_headers(source)
    fields = [b"\0\0", varint(offset), sized(letter.key.encode())]
    fields += [sized(letter.body.encode()), varint(len(headers))]
    fields += [sized(text.encode()) for header in headers for text in header]
    return sized(b"".join(fields))


def encode(block: Sequence[Letter], source: str) -> list[bytes]:
    """Record batches, each from just after its checksum."""
    now = int(time.time() * 1000)
    size = min(BATCH_BYTES // len(record(0, block[0], source)), len(block) // 3 + 1)
    return [
        struct.pack(">hiqq", 0, len(batch) - 1, now, now)
        + NO_PRODUCER
        + struct.pack(">i", len(batch))
        + b"".join(record(n, letter, source) for n, letter in enumerate(batch))
        for batch in batches(block, size)
    ]


def request(kind: tuple[int, int], content: bytes) -> bytes:
    no_client_id = struct.pack(">ih", 0, -1)
    whole = struct.pack(">hh", *kind) + no_client_id + content
    return struct.pack(">i", len(whole)) + whole


def one_topic(topic: str, partitions: int) -> bytes:
    name = struct.pack(">ih", 1, len(topic)) + topic.encode()
    return name + struct.pack(">i", partitions)


def produce_request(topic: str, partition: int, batch: bytes) -> bytes:
    checksum = google_crc32c.value(batch)
    head = struct.pack(">qiibI", 0, len(batch) + 9, -1, RECORD_FORMAT, checksum)
    # No transaction; the leader acknowledges, within a minute.
    terms = struct.pack(">hhi", -1, 1, 60_000)
    place = one_topic(topic, 1) + struct.pack(">ii", partition, len(head) + len(batch))
    return request(PRODUCE, terms + place + head + batch)


@contextmanager
def connected(
    address: str, topic: str
) -> Iterator[tuple[socket.socket, Callable[[], bytes]]]:
    """The socket, and a call that gives the next reply from its first partition on."""
    host, _, port = address.rpartition(":")
    with (
        socket.create_connection((host, int(port)), 120) as link,
        link.makefile("rb") as replies,
    ):

        def reply() -> bytes:
            whole = replies.read(int.from_bytes(replies.read(4), "big"))
            return whole[4 + len(one_topic(topic, 1)) :]

        yield link, reply


def produce(address: str, topic: str, partitions: int, pieces: Iterable[bytes]) -> None:
    with connected(address, topic) as (link, reply):

        def await_reply() -> None:
            _, error = struct.unpack_from(">ih", reply())
            expect("Kafka's error code while filling", error, 0)

        for turn, batch in enumerate(pieces):
            link.sendall(produce_request(topic, turn % partitions, batch))
            if turn:
                await_reply()
        await_reply()


def ends(address: str, topic: str, partitions: int) -> list[int]:
    """Of the partitions that have a leader. A client would cache a new topic as unknown."""
    latest = b"".join(struct.pack(">iq", n, -1) for n in range(partitions))
    as_consumer = struct.pack(">i", -1)
    with connected(address, topic) as (link, reply):
        link.sendall(
            request(LIST_OFFSETS, as_consumer + one_topic(topic, partitions) + latest)
        )
        answers = sorted(struct.iter_unpack(">ihqq", reply()))
    return [offset for _, error, _, offset in answers if not error]

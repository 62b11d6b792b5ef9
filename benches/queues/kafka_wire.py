"""Fills a topic on a single node with ready-made batches, as a client is far slower."""

import socket
import struct
import time
from collections.abc import Iterable, Sequence

import google_crc32c
from harness import expect
from letters import Letter, batches

BATCH_BYTES = 900_000
PRODUCE, PRODUCE_VERSION, RECORD_FORMAT = 0, 3, 2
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


def request(topic: str, partition: int, batch: bytes) -> bytes:
    checksum = google_crc32c.value(batch)
    batch = (
        struct.pack(">qiibI", 0, len(batch) + 9, -1, RECORD_FORMAT, checksum) + batch
    )
    # No client ID and no transaction; the leader acknowledges, within a minute.
    head = struct.pack(">hhihhhi", PRODUCE, PRODUCE_VERSION, 0, -1, -1, 1, 60_000)
    head += struct.pack(">ih", 1, len(topic)) + topic.encode()
    head += struct.pack(">iii", 1, partition, len(batch))
    return struct.pack(">i", len(head) + len(batch)) + head + batch


def produce(address: str, topic: str, partitions: int, pieces: Iterable[bytes]) -> None:
    host, _, port = address.rpartition(":")
    with (
        socket.create_connection((host, int(port)), 120) as link,
        link.makefile("rb") as replies,
    ):

        def await_reply() -> None:
            reply = replies.read(int.from_bytes(replies.read(4), "big"))
            (error,) = struct.unpack_from(">h", reply, 18 + len(topic))
            expect("Kafka's error code while filling", error, 0)

        for turn, batch in enumerate(pieces):
            link.sendall(request(topic, turn % partitions, batch))
            if turn:
                await_reply()
        await_reply()

"""The dead letters: JSON orders that failed for seven causes, in turn."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

CAUSES = (
    ("java.net.SocketTimeoutException", "Read timed out after 3000 ms for order {}"),
    ("java.lang.NullPointerException", "Customer of order {} has no address"),
    ("java.lang.IllegalStateException", "Order {} is already shipped"),
    ("java.sql.SQLTransientException", "Deadlock detected while saving order {}"),
    ("java.net.ConnectException", "Connection refused while pricing order {}"),
    ("java.lang.ArithmeticException", "Rounding necessary in the tax of order {}"),
    ("java.lang.SecurityException", "Tenant may not change order {}"),
)
FIRST_EXCEPTION = CAUSES[0][0]
FRAMES = "".join(
    f"\n\tat com.example.orders.{layer}.handle({layer}.java:{40 + 17 * depth})"
    for depth, layer in enumerate(
        ("Ledger", "Pricing", "Checkout", "OrderService", "OrderListener") * 2
    )
)
# One block of letters is encoded once. Each copy gets its own number where this stands.
SLOT = "@@@@@"
# More random text than a compressor's window, so that archiving is not flattered.
BLOCK_BYTES = 16_000_000


@dataclass(frozen=True)
class Shape:
    body_bytes: int
    frames: str = FRAMES


USUAL, SMALL, LARGE = Shape(1024), Shape(128), Shape(102_400)
# Ten million of these fit on a laptop's disk.
TINY = Shape(128, frames="")


@dataclass(frozen=True)
class Letter:
    index: int
    number: str
    body: str
    exception: str
    error: str
    trace: str

    @property
    def key(self) -> str:
        return f"order-{self.number}"

    def kafka_headers(self, source: str) -> list[tuple[str, str]]:
        return [
            ("kafka_dlt-exception-fqcn", self.exception),
            ("kafka_dlt-exception-message", self.error),
            *[("kafka_dlt-exception-stacktrace", self.trace)] * ("\n" in self.trace),
            ("kafka_dlt-original-topic", source),
            ("kafka_dlt-original-consumer-group", source),
            ("correlation_id", f"request-{self.number}"),
        ]

    def amqp_headers(self, source: str) -> dict[str, str]:
        return {
            "x-exception-message": self.error,
            "x-exception-stacktrace": self.trace,
            "x-original-exchange": "",
            "x-original-routingKey": source,
        }

    def sqs_attributes(self) -> dict[str, str]:
        return {
            "ErrorCode": self.exception,
            "ErrorMessage": self.error,
            "RequestID": f"request-{self.number}",
        }


def letter(index: int, shape: Shape, chance: random.Random) -> Letter:
    number = f"{SLOT}{index:04}"
    head = (
        f'{{"order":{number},"tenth":{index % 10},"currency":"USD",'
        f'"customer":{{"id":{10000 + index},"tier":"gold"}},"note":"'
    )
    note = chance.randbytes((shape.body_bytes - len(head) - 2) // 2).hex()
    exception, text = CAUSES[index % len(CAUSES)]
    error = text.format(number)
    trace = f"{exception}: {error}{shape.frames}"
    return Letter(index, number, f'{head}{note}"}}', exception, error, trace)


def encoded(
    shape: Shape, messages: int, encode: Callable[[Sequence[Letter]], list[bytes]]
) -> Iterator[bytes]:
    """Distinct messages, in the pieces that `encode` makes, at the speed of a copy."""
    # Causes and tenths both come round in 70, so they go on across blocks.
    size = min(messages, BLOCK_BYTES // (shape.body_bytes + 1500) // 70 * 70)
    chance = random.Random(0)
    block = [letter(index, shape, chance) for index in range(size)]
    copies = [encode(block)] * (messages // size)
    if rest := messages % size:
        copies.append(encode(block[:rest]))
    for number, pieces in enumerate(copies, 10 ** (len(SLOT) - 1)):
        for piece in pieces:
            yield piece.replace(SLOT.encode(), b"%d" % number)


def batches(block: Sequence[Letter], size: int) -> list[Sequence[Letter]]:
    return [block[at : at + size] for at in range(0, len(block), size)]


def with_cause(messages: int, cause: int = 0) -> int:
    return len(range(cause, messages, len(CAUSES)))


def with_tenth(messages: int, tenth: int = 0) -> int:
    return len(range(tenth, messages, 10))

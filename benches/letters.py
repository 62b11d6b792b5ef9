"""The dead letters: JSON orders that failed for seven causes, in turn."""

import json
import random
from functools import cache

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
# Seeders encode each cause's headers once, then put a number where this stands.
SLOT = "@" * 9


def number(index: int) -> str:
    return str(10 ** (len(SLOT) - 1) + index)


def tally(messages: int, cause: int = 0) -> int:
    return len(range(cause, messages, len(CAUSES)))


@cache
def fillers(size: int) -> list[str]:
    """More random text than a compressor's window, so that archiving is not flattered."""
    source = random.Random(0)
    return [
        source.randbytes(size // 2).hex() for _ in range(16_000_000 // (size + 1000))
    ]


def body(index: int, size: int) -> str:
    head = (
        f'{{"order":{number(index)},"tenth":{index % 10},"currency":"USD",'
        f'"customer":{{"id":{10000 + index % 9973},"tier":"gold"}},"note":"'
    )
    pool = fillers(max(0, size - len(head) - 2))
    return f'{head}{pool[index % len(pool)]}"}}'


def failure(cause: int) -> tuple[str, str, str]:
    """The exception, its message and its stack trace."""
    exception, text = CAUSES[cause]
    message = text.format(SLOT)
    return exception, message, f"{exception}: {message}{FRAMES}"


def kafka_headers(cause: int, source: str) -> list[tuple[str, str]]:
    exception, message, trace = failure(cause)
    return [
        ("kafka_dlt-exception-fqcn", exception),
        ("kafka_dlt-exception-message", message),
        ("kafka_dlt-exception-stacktrace", trace),
        ("kafka_dlt-original-topic", source),
        ("kafka_dlt-original-consumer-group", "checkout"),
        ("correlation_id", f"request-{SLOT}"),
    ]


def amqp_headers(cause: int, source: str) -> dict[str, str]:
    _, message, trace = failure(cause)
    return {
        "x-exception-message": message,
        "x-exception-stacktrace": trace,
        "x-original-exchange": "",
        "x-original-routingKey": source,
    }


def line_start(cause: int, source: str) -> str:
    """A line of a `file:` queue, up to its body."""
    members = {
        "broker": "kafka",
        "key": f"order-{SLOT}",
        "headers": kafka_headers(cause, source),
    }
    return json.dumps(members, separators=(",", ":"))[:-1] + ',"body":'

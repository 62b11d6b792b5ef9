"""A loopback proxy that adds a 20 ms round trip."""

import asyncio
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

ONE_WAY_SECONDS = 0.010
CHUNK_BYTES = 1 << 20


@dataclass
class Link:
    url: str = ""
    # When each chunk that holds the marker reached the server, and the client.
    sent: list[float] = field(default_factory=list)
    received: list[float] = field(default_factory=list)


@contextmanager
def delayed(url: str, marker: bytes | None = None) -> Iterator[Link]:
    upstream = urlsplit(url)
    link = Link()

    async def carry(
        source: asyncio.StreamReader, sink: asyncio.StreamWriter, sightings: list[float]
    ) -> None:
        in_flight: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def take() -> None:
            with suppress(OSError):
                while chunk := await source.read(CHUNK_BYTES):
                    in_flight.put_nowait((time.monotonic() + ONE_WAY_SECONDS, chunk))
            in_flight.put_nowait((0, b""))

        taking = asyncio.create_task(take())
        with suppress(OSError):
            while (item := await in_flight.get())[1]:
                due, chunk = item
                await asyncio.sleep(due - time.monotonic())
                sink.write(chunk)
                if marker and marker in chunk:
                    sightings.append(time.monotonic())
                await sink.drain()
        taking.cancel()
        sink.close()

    async def accept(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with suppress(asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection(
                upstream.hostname, upstream.port, limit=CHUNK_BYTES
            )
            await asyncio.gather(
                carry(reader, far_writer, link.sent),
                carry(far_reader, writer, link.received),
            )

    listening, finished = threading.Event(), threading.Event()

    async def serve() -> None:
        server = await asyncio.start_server(
            accept, "127.0.0.1", 0, limit=CHUNK_BYTES, backlog=1024
        )
        login, at, _ = upstream.netloc.rpartition("@")
        port = server.sockets[0].getsockname()[1]
        link.url = upstream._replace(netloc=f"{login}{at}127.0.0.1:{port}").geturl()
        listening.set()
        await asyncio.to_thread(finished.wait)
        server.close()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        if not listening.wait(30):
            raise OSError("the delay proxy did not start")
        yield link
    finally:
        finished.set()
        thread.join()

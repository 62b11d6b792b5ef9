"""The races on SQS, over a 20 ms round trip, timed from the first arrival to the last."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from harness import BULK, PEERS, Bench, Timing
from letters import Shape
from queues.sqs import BATCH, RemoteFifoQueue, RemoteSqsQueue
from table import Line, Lines

Mover = Callable[[RemoteSqsQueue], Timing]


def with_dlq(queue: RemoteSqsQueue) -> Timing:
    return queue.dlq("replay", queue.dead, "--all", *queue.sending_flags(), *BULK)


def with_sqs_mover(queue: RemoteSqsQueue) -> Timing:
    program = Path(sys.executable).with_name("sqsmover")
    command = (program, "-s", queue.dead, "-d", queue.source)
    return queue.bench.run(*command, exits=[0], **queue.environment())


def with_boto3(queue: RemoteSqsQueue) -> Timing:
    command = (sys.executable, PEERS / "boto3_move.py", queue.dead, queue.source)
    return queue.bench.run(*command, exits=[0], **queue.environment())


@dataclass(frozen=True)
class Races:
    kind: type[RemoteSqsQueue]
    full_size: int
    shape: Shape
    for_peers: int

    def move(self, bench: Bench, messages: int, mover: Mover) -> tuple[Line, Line]:
        """Timed from the first arrival, and from the first message read."""
        with bench.apart() as own:
            queue = self.kind(own, messages, self.shape)
            whole = mover(queue)
            queue.expect_depths("the move", 0, messages)
        sent, received = queue.link.sent, queue.link.received
        # The first batch has arrived when the clock starts.
        sending = (sent[-1] - sent[0]) * messages / (messages - BATCH)
        with_reading = replace(whole, seconds=sent[-1] - received[0])
        groups = f"{queue.fifo_groups:,} groups; " if queue.fifo_groups else ""
        note = f"{groups}the whole process took {whole.seconds:.1f} s"
        return (
            Line("", messages, replace(whole, seconds=sending), note=note),
            Line("with reading", messages, with_reading),
        )

    def __call__(self, bench: Bench) -> Lines:
        line, with_reading = self.move(bench, bench.count(self.full_size), with_dlq)
        fewer = bench.count(self.for_peers)
        fifo = self.kind is RemoteFifoQueue
        if not fifo:  # sqs-mover drops the group, and so cannot send to a FIFO queue.
            mover, _ = self.move(bench, fewer, with_sqs_mover)
            yield line.against("sqs-mover", mover.dlq, 40, fewer)
        loop, _ = self.move(bench, fewer, with_boto3)
        yield line.against("boto3 batch loop", loop.dlq, None if fifo else 40, fewer)
        # dlq reads for its plan before it sends, which the usual clock leaves out.
        yield with_reading.against("boto3 batch loop", loop.dlq, None, fewer)

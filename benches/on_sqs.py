"""The races on SQS, over a 20 ms round trip, timed from the first arrival to the last."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from harness import BULK, PEERS, Bench, Timing
from letters import Shape
from queues.sqs import RemoteFifoQueue, RemoteSqsQueue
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

    def move(self, bench: Bench, messages: int, mover: Mover) -> Line:
        with bench.apart() as own:
            queue = self.kind(own, messages, self.shape)
            whole = mover(queue)
            queue.expect_depths("the move", 0, messages)
        seconds = queue.link.sightings[-1] - queue.link.sightings[0]
        groups = f"{queue.fifo_groups:,} groups; " if queue.fifo_groups else ""
        note = f"{groups}the whole process took {whole.seconds:.1f} s"
        return Line("", messages, replace(whole, seconds=seconds), note=note)

    def __call__(self, bench: Bench) -> Lines:
        fifo = self.kind is RemoteFifoQueue
        line = self.move(bench, bench.count(self.full_size), with_dlq)
        fewer = bench.count(self.for_peers)
        peers = {"boto3 batch loop": with_boto3}
        if not fifo:  # sqs-mover drops the group, and so cannot send to a FIFO queue.
            peers["sqs-mover"] = with_sqs_mover
        for name, mover in peers.items():
            peer = self.move(bench, fewer, mover).dlq
            # A peer's first batch arrives as its clock starts.
            yield line.against(name, peer, None if fifo else 40, fewer - 10)

"""A replay with the guard on, to a consumer that keeps up."""

from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from harness import CONFIRMED, Bench, expect, wait_for
from letters import USUAL
from queues import Maker, Queue
from table import Line, Lines, verdict

# The ramp sends about one second's worth, so the last half is well clear of it.
SECONDS_OF_WORK = 8
LEAST_SHARE = 0.9


def consume(queue: Queue, arrivals: list[float], ready: Event, done: Event) -> None:
    for times in queue.consume():
        arrivals += times
        ready.set()
        if done.is_set():
            return


def busiest_second(times: list[float]) -> int:
    """Of every second that starts at an arrival, and not only those of the clock."""
    return max(bisect_left(times, start + 1) - n for n, start in enumerate(times))


def replay(make: Maker, full_rate: int, bench: Bench) -> Lines:
    rate = bench.count(full_rate)
    queue = make(bench, rate * SECONDS_OF_WORK, USUAL)
    arrivals: list[float] = []
    ready, done = Event(), Event()
    with ThreadPoolExecutor(1) as pool:
        consumer = pool.submit(consume, queue, arrivals, ready, done)
        try:
            wait_for("a consumer", lambda: ready.is_set() or consumer.done(), True)
            flags = ("--all", f"--rate={rate}", "--watch=1s", *CONFIRMED)
            dlq = queue.dlq("replay", queue.dead, *flags, *queue.sending_flags())
            wait_for("messages consumed", lambda: len(arrivals), queue.messages)
        finally:
            done.set()
            consumer.result()
    expect("resolved", dlq.json()["resolved"], queue.messages)
    arrivals.sort()
    steady = arrivals[len(arrivals) // 2 :]
    share = (len(steady) - 1) / (steady[-1] - steady[0]) / rate
    busiest = busiest_second(arrivals)
    reached = verdict(f"{LEAST_SHARE:.0%}", share >= LEAST_SHARE)
    yield Line(
        "",
        queue.messages,
        dlq,
        beside=f"--rate {rate}",
        result=f"{share:.1%}; busiest second {busiest:,}",
        goal=f"{reached}; {verdict('never above', busiest <= rate)}",
    )

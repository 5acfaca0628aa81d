"""Discrete-event time. A process is a generator that yields seconds to pass, or a signal."""

from collections.abc import Generator
from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

T = TypeVar("T")


class Signal:
    """Something that processes wait for."""

    __slots__ = ("waiting",)

    def __init__(self) -> None:
        self.waiting: list[Process] = []


Steps = Generator[int | Signal, None, T]
Process = Steps[None]


class Timeline:
    def __init__(self) -> None:
        self.now_s = 0
        self.due: list[tuple[int, int, Process]] = []
        """A heap of time, order and process."""
        self._order = count()

    def start(self, process: Process, after_s: int = 0) -> None:
        heappush(self.due, (self.now_s + after_s, next(self._order), process))

    def fire(self, signal: Signal) -> None:
        for process in signal.waiting:
            self.start(process)
        signal.waiting.clear()

    def run_next_moment(self) -> None:
        """Run everything that happens at the time of the first process in `due`."""
        due = self.due
        self.now_s = moment_s = due[0][0]
        while due and due[0][0] == moment_s:
            process = heappop(due)[2]
            wait = next(process, None)
            if isinstance(wait, int):
                heappush(due, (moment_s + wait, next(self._order), process))
            elif wait is not None:
                wait.waiting.append(process)

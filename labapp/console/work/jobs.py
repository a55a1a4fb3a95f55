"""Handing tasks to a worker process, and their results back to the window."""

import multiprocessing
import queue
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from PyQt6 import sip
from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from labapp.console.work import worker
from labapp.console.work.log import log_traceback
from labapp.console.work.worker import Failure, Task
from labapp.progress import Progress, silent

_PAINT_FIRST_MS = 100  # A process that is starting would slow the view that asked for it.
_DIED = Failure(
    "The work ended unexpectedly, perhaps for lack of memory. Close other programs and try again."
)


@dataclass(eq=False)
class Job:
    """A task with its callbacks. They run in the window's thread, and only while `owner` exists."""

    owner: QObject
    task: Task
    done: Callable[[Any], object]
    failed: Callable[[Failure], object]
    progress: Progress = silent


class Worker(QObject):
    """Runs jobs in order in another process.

    The process starts with the first job and then stays, so that its imports are paid for once.
    """

    _heard = pyqtSignal(str, object)

    def __init__(self, low_priority: bool = False) -> None:
        super().__init__()
        self._low_priority = low_priority
        self._jobs: deque[Job] = deque()
        self._outbox: queue.SimpleQueue | None = None
        self._heard.connect(self._pass_on)

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, job: Job) -> Job:
        self._jobs.append(job)
        if len(self._jobs) == 1:
            self._send(job.task)
        return job

    def cancel(self, job: Job) -> None:
        if self._jobs and job is self._jobs[0]:
            self._send(worker.CANCEL)
        elif job in self._jobs:
            self._jobs.remove(job)
            job.failed(Failure("Cancelled.", cancelled=True))

    def close(self) -> None:
        """Drop the waiting jobs and end the process. The next job starts a new one."""
        self._jobs.clear()
        if self._outbox:
            self._outbox.put(None)
        self._outbox = None

    def _send(self, message: object) -> None:
        if self._outbox is None:
            self._outbox = queue.SimpleQueue()
            writer = threading.Thread(target=self._write, args=(self._outbox,), daemon=True)
            QTimer.singleShot(_PAINT_FIRST_MS, lambda: writer.start())
        self._outbox.put(message)

    def _write(self, outbox: queue.SimpleQueue) -> None:
        """Start the process, and send it each message. This runs on a thread of its own."""
        context = multiprocessing.get_context("spawn")
        window_end, worker_end = context.Pipe()
        # This is no daemon, because a daemon may not start the processes that an analysis uses.
        process = context.Process(target=worker.serve, args=(worker_end, self._low_priority))
        process.start()
        worker_end.close()
        threading.Thread(target=self._read, args=(window_end, outbox), daemon=True).start()
        with suppress(OSError):  # The reader reports a process that has died.
            while (message := outbox.get()) is not None:
                window_end.send(message)
            window_end.send(None)
        process.join()

    def _read(self, pipe: Any, outbox: queue.SimpleQueue) -> None:
        """Pass the process's messages to the window's thread. This runs on a thread of its own."""
        with suppress(EOFError, OSError):
            while True:
                message = worker.receive(pipe)
                if outbox is self._outbox:
                    self._heard.emit(*message)
        if outbox is self._outbox:
            self._heard.emit("died", _DIED)

    def _pass_on(self, kind: str, content: Any) -> None:
        """Call the current job's callback for a message. If the job ended, send the next."""
        if kind == "died" and self._outbox:
            self._outbox.put(None)
            self._outbox = None
        if not self._jobs:
            return
        job = self._jobs[0]
        if kind != "progress":
            self._jobs.popleft()
            if self._jobs:
                self._send(self._jobs[0].task)
        if isinstance(content, Failure):
            log_traceback(content.details)
        if sip.isdeleted(job.owner):
            return
        if kind == "progress":
            job.progress(*content)
        else:
            (job.done if kind == "done" else job.failed)(content)

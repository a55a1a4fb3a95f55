"""The process in which the console's slow work runs, so that the window never waits for it."""

import _thread
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, ParamSpec

from labapp.errors import Cancelled, LabappError, os_error_sentence
from labapp.progress import Progress

Task = Callable[[Progress], Any]
Arguments = ParamSpec("Arguments")
CANCEL = "cancel"
_NICE = 5  # how far a background worker's priority is lowered, outside Windows
UNEXPECTED = (
    "Something went wrong inside labapp. Try again. If it happens again, report it with "
    "Help ▸ Save a problem report."
)


@dataclass(frozen=True)
class Failure:
    """Why a task failed.

    `sentence` is for the user, and `details` is a traceback for the log. `setting` names the
    argument that the user should change, if there is one.
    """

    sentence: str
    details: str = ""
    cancelled: bool = False
    setting: str = ""


def without_progress(
    function: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Task:
    """Make a task of a call to a function that takes no progress callback."""
    return partial(_ignoring_progress, partial(function, *args, **kwargs))


def _ignoring_progress(call: Callable[[], object], _: Progress) -> object:
    return call()


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, Cancelled):
        return Failure("Cancelled.", cancelled=True)
    if isinstance(error, LabappError):
        return Failure(error.plain, setting=error.setting)
    sentence = os_error_sentence(error) if isinstance(error, OSError) else UNEXPECTED
    return Failure(sentence, "".join(traceback.format_exception(error)))


def send(pipe: Connection, message: object) -> None:
    """Send a message with its arrays outside the pickle, so no whole session is copied at once."""
    arrays: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(message, protocol=5, buffer_callback=arrays.append)
    pipe.send((pickled, len(arrays)))
    for array in arrays:
        pipe.send_bytes(array.raw())


def receive(pipe: Connection) -> Any:
    """Receive a message that `send` sent."""
    pickled, count = pipe.recv()
    return pickle.loads(pickled, buffers=[pipe.recv_bytes() for _ in range(count)])


def serve(pipe: Connection, low_priority: bool) -> None:
    """Run one task after another, until the console closes its end of the pipe or dies."""
    # A program started in the background ignores Ctrl-C, and with it `interrupt_main`.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if low_priority:
        _lower_priority()
    tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
    cancelled = threading.Event()

    def progress(step: str, share_done: float) -> None:
        if cancelled.is_set():
            raise Cancelled
        send(pipe, ("progress", (step, share_done)))

    with suppress(KeyboardInterrupt, ConnectionError):
        threading.Thread(target=_listen, args=(pipe, tasks, cancelled), daemon=True).start()
        while task := tasks.get():
            try:
                send(pipe, ("done", task(progress)))
            except Exception as error:
                send(pipe, ("failed", failure_of(error)))


def _listen(pipe: Connection, tasks: queue.SimpleQueue, cancelled: threading.Event) -> None:
    """Queue the tasks that arrive, and interrupt the running one when the console has gone."""
    with suppress(EOFError, OSError):
        while (message := pipe.recv()) is not None:
            if message == CANCEL:
                cancelled.set()
            else:
                cancelled.clear()
                tasks.put(message)
    _thread.interrupt_main()  # This acts like Ctrl-C, which leaves nothing half-written.
    tasks.put(None)


def _lower_priority() -> None:
    import psutil

    with suppress(psutil.AccessDenied):  # The priority is already lower than that.
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else _NICE)

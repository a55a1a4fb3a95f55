"""A connection to the recorder, kept up by a thread so that its owner never waits."""

import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from multiprocessing import AuthenticationError, connection
from typing import Any

from labapp.link.run_folder import RunFolder

ANSWER_DUE_S = 1.5
_ASK_EVERY_S = 0.05
_RETRY_EVERY_S = 0.05


class Client(ABC):
    """Asks the recorder a question every 50 ms, and reconnects whenever the connection breaks.

    The three abstract methods are called on the client's own thread.
    """

    def __init__(self, run_folder: RunFolder) -> None:
        self.run_folder = run_folder
        self._answered_s = time.monotonic()
        self._has_news = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_talking, name="link", daemon=True)
        self._thread.start()

    @property
    def unanswered_s(self) -> float:
        return time.monotonic() - self._answered_s

    @abstractmethod
    def _question(self) -> object:
        """Return the message to send next. If its answer is lost, this is called again."""

    @abstractmethod
    def _take_answer(self, question: Any, answer: Any) -> None: ...

    @abstractmethod
    def _while_cut_off(self) -> None:
        """Called after each failure to reach the recorder."""

    def _keep_talking(self) -> None:
        while not self._closed.is_set():
            with (
                suppress(OSError, EOFError, AuthenticationError),
                connection.Client(
                    self.run_folder.address, authkey=self.run_folder.read_key()
                ) as channel,
            ):
                self._talk(channel)
            if not self._closed.wait(_RETRY_EVERY_S):
                self._while_cut_off()

    def _talk(self, channel: Any) -> None:
        while not self._closed.is_set():
            self._has_news.clear()
            question = self._question()
            channel.send(question)
            answer = channel.recv()
            self._answered_s = time.monotonic()
            self._take_answer(question, answer)
            self._has_news.wait(_ASK_EVERY_S)

"""The recorder's end of the connection. With a thread each, a slow client delays only itself."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import AuthenticationError, connection
from pathlib import Path

from labapp.link.run_folder import RunFolder


class Server:
    """Answers until the process ends."""

    def __init__(self, run_folder: RunFolder, answer: Callable[[object], object]) -> None:
        self.has_had_clients = False
        self._left_s = time.monotonic()
        self._answer = answer
        self._key = run_folder.read_key()
        self._lines: set[connection.Connection] = set()
        if sys.platform != "win32":
            Path(run_folder.address).unlink(missing_ok=True)  # left by a killed recorder
        # The key is checked on the client's thread: `accept` would wait for a frozen client.
        self._listener = connection.Listener(run_folder.address, backlog=8)
        threading.Thread(target=self._accept, name="accept", daemon=True).start()

    @property
    def unattended_s(self) -> float:
        """How long it has been without a client."""
        return 0.0 if self._lines else time.monotonic() - self._left_s

    def _accept(self) -> None:
        while True:
            try:
                line = self._listener.accept()
            except OSError:
                time.sleep(0.1)
                continue
            threading.Thread(target=self._serve, args=[line], name="client", daemon=True).start()

    def _serve(self, line: connection.Connection) -> None:
        try:
            with line, suppress(OSError, EOFError, AuthenticationError):
                connection.deliver_challenge(line, self._key)
                connection.answer_challenge(line, self._key)
                self._lines.add(line)
                self.has_had_clients = True
                while True:
                    line.send(self._answer(line.recv()))
        finally:
            self._left_s = time.monotonic()
            self._lines.discard(line)

"""The recorder's end of the connection. Each client has a thread, so a slow one delays no other."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import AuthenticationError, connection
from pathlib import Path

from labapp.link.run_folder import RunFolder

_RETRY_EVERY_S = 0.1
_LOOK_EVERY_S = 0.05


class Server:
    """Passes each client's messages to `answer` and sends the results, until the process ends."""

    def __init__(self, run_folder: RunFolder, answer: Callable[[object], object]) -> None:
        self._has_had_clients = False
        self._left_s = time.monotonic()
        self._answer = answer
        self._key = run_folder.read_key()
        self._clients: set[connection.Connection] = set()
        if sys.platform != "win32":
            Path(run_folder.address).unlink(missing_ok=True)  # left by a killed recorder
        # The key is checked on the client's thread: `accept` would wait for a frozen client.
        self._listener = connection.Listener(run_folder.address, backlog=8)
        threading.Thread(target=self._accept, name="accept", daemon=True).start()

    @property
    def unattended_s(self) -> float:
        """How long the server has been without a client."""
        return 0.0 if self._clients else time.monotonic() - self._left_s

    def wait_until_clients_leave(self, timeout_s: float) -> None:
        """Wait until at least one client has come, and all have gone."""
        due_s = time.monotonic() + timeout_s
        while time.monotonic() < due_s and not (self._has_had_clients and self.unattended_s):
            time.sleep(_LOOK_EVERY_S)

    def _accept(self) -> None:
        while True:
            try:
                client = self._listener.accept()
            except OSError:
                time.sleep(_RETRY_EVERY_S)
                continue
            threading.Thread(target=self._serve, args=[client], name="client", daemon=True).start()

    def _serve(self, client: connection.Connection) -> None:
        try:
            with client, suppress(OSError, EOFError, AuthenticationError):
                connection.deliver_challenge(client, self._key)
                connection.answer_challenge(client, self._key)
                self._clients.add(client)
                self._has_had_clients = True
                while True:
                    client.send(self._answer(client.recv()))
        finally:
            self._left_s = time.monotonic()
            self._clients.discard(client)

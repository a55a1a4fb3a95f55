"""Waiting for a condition, so that no test depends on a fixed sleep."""

import time


def wait_until(condition, timeout_s=90.0):
    due_s = time.monotonic() + timeout_s
    while not (found := condition()):
        if time.monotonic() > due_s:
            raise TimeoutError("The condition never held.")
        time.sleep(0.01)
    return found

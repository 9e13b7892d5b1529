"""Waiting for something to happen, with a deadline."""

import time


def wait_until(condition, seconds=600, every=0.5):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"it did not happen in {seconds} s"
        time.sleep(every)

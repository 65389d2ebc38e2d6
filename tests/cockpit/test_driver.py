"""What the driver makes of the bytes that a terminal sends."""

import os
import queue
import threading
from types import SimpleNamespace

import pytest

from me.app import driver


@pytest.fixture
def keyboard():
    """The driver's input loop on a pipe: a function to type with, and the queue of what was heard."""
    reading, writing = os.pipe()
    heard = queue.Queue()
    listener = object.__new__(driver.ForgivingDriver)
    vars(listener).update(fileno=reading, exit_event=threading.Event(), _debug=False, process_message=heard.put)
    thread = threading.Thread(target=listener.run_input_thread)
    thread.start()
    yield SimpleNamespace(type=lambda data: os.write(writing, data), hear=lambda: heard.get(timeout=10))
    listener.exit_event.set()
    thread.join()
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize(
    ("typed", "keys"),
    [(b"\x1b", ["escape"]), (b"\x1b\x1b", ["escape"] * 2), (b"a\x1b", ["a", "escape"]), (b"\x1b[A", ["up"])],
)
def test_escape_is_told_from_a_sequence(keyboard, typed, keys):
    keyboard.type(typed)
    assert [keyboard.hear().key for _ in keys] == keys


def test_a_sequence_cut_after_its_escape_is_joined(keyboard, monkeypatch):
    waiting, wait = threading.Event(), driver.ForgivingDriver._input_within

    def input_within(self, seconds):
        if seconds == driver.LONE_ESCAPE_SECONDS:
            waiting.set()
            seconds = 10
        return wait(self, seconds)

    monkeypatch.setattr(driver.ForgivingDriver, "_input_within", input_within)
    keyboard.type(b"\x1b")
    assert waiting.wait(10)
    keyboard.type(b"[A")
    assert keyboard.hear().key == "up"


def test_a_byte_that_is_not_utf8_does_not_end_the_input(keyboard):
    keyboard.type(b"\xffa")
    assert [keyboard.hear().character for _ in range(2)] == ["\ufffd", "a"]

"""The sampler thread: play, pause, step and pace one run. It lives only while there is work."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from netmc_studio.errors import InputError

if TYPE_CHECKING:
    from netmc_studio.run import Run

THREAD_NAME = "netmc-runner"
_PACED_BATCH_SECONDS = 0.05


class Runner:
    """No method but `wait` blocks. `error` holds the last failure, until the next start."""

    def __init__(self, current_run: Callable[[], Run]) -> None:
        self.playing = False
        self.preparing = False
        self.error = ""
        self._current_run = current_run
        self._run: Run | None = None
        self._steps = 0
        self._speed: float | None = None
        self._wake = threading.Condition()
        self._thread: threading.Thread | None = None

    @property
    def speed(self) -> float | None:
        """The most iterations a second, or None for flat out."""
        return self._speed

    @speed.setter
    def speed(self, speed: float | None) -> None:
        with self._wake:
            self._speed = speed
            self._wake.notify()

    def play(self) -> None:
        with self._wake:
            self.playing = True
            self._start()

    def pause(self) -> None:
        with self._wake:
            if self._run is not None and (self.playing or self._steps):
                self._run.interrupt()
            self.playing, self._steps = False, 0
            self._wake.notify()

    def step(self) -> None:
        """Stop playing, and do one more iteration."""
        with self._wake:
            if self.playing:
                self.pause()
            self._steps += 1
            self._start()

    def prepare(self) -> None:
        """Compile in the background, so that the first Run has less to wait for."""
        with self._wake:
            self._start()

    def wait(self, seconds: float | None = None) -> None:
        """Block until the thread has no work left and has ended."""
        if thread := self._thread:
            thread.join(seconds)

    def _start(self) -> None:
        self._run, self.error = self._current_run(), ""
        if self._thread is None:
            # A daemon, because compiling cannot be interrupted and must not hold up Ctrl-C.
            self._thread = threading.Thread(target=self._work, name=THREAD_NAME, daemon=True)
            self._thread.start()
        self._wake.notify()

    def _work(self) -> None:
        prepared = None
        while True:
            with self._wake:
                run = self._run
                if run is None or (run is prepared and not (self.playing or self._steps)):
                    self._thread = self._run = None
                    return
            try:
                if run is prepared:
                    self._advance(run)
                else:
                    prepared, self.preparing = run, True
                    run.prepare()
            except Exception as error:
                self._fail(error)
            self.preparing = False

    def _advance(self, run: Run) -> None:
        if self._steps:
            done = run.advance(1)
            with self._wake:
                self._steps = max(0, self._steps - done)
        elif (speed := self._speed) is None:
            run.advance()
        else:
            began = time.monotonic()
            done = run.advance(max(1, round(speed * _PACED_BATCH_SECONDS)))
            with self._wake:
                if self.playing:
                    self._wake.wait(began + done / speed - time.monotonic())

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            logging.getLogger(__name__).error("The sampler failed", exc_info=error)
        with self._wake:
            self.playing, self._steps = False, 0
            self.error = f"The sampler stopped: {str(error) or type(error).__name__}"

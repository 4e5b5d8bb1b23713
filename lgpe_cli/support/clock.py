"""The clock that time limits go by. It stands still while kernels compile and workers start."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Clock:
    """Stops nest, and may come from any thread. `on_change` hears whether it runs, each time that changes."""

    def __init__(self) -> None:
        self.on_change: Callable[[bool], None] | None = None
        self._offset = 0.0
        self._stops = 0
        self._stopped_at = 0.0
        self._lock = threading.RLock()

    def now(self) -> float:
        """Seconds since an arbitrary moment."""
        with self._lock:
            return self._offset + (self._stopped_at if self._stops else time.perf_counter())

    def stop(self) -> None:
        with self._lock:
            self._stops += 1
            if self._stops == 1:
                self._stopped_at = time.perf_counter()
                if self.on_change:
                    self.on_change(False)

    def resume(self) -> None:
        with self._lock:
            self._stops -= 1
            if self._stops == 0:
                self._offset -= time.perf_counter() - self._stopped_at
                if self.on_change:
                    self.on_change(True)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.resume()

    def set_back(self, seconds: float) -> None:
        """Leave out time that another process spent with its own clock stopped."""
        with self._lock:
            self._offset -= seconds


CLOCK = Clock()

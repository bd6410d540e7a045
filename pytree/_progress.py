"""A progress bar that appears only for long work, and only where a person is watching."""

from __future__ import annotations

import sys
import threading
import time
from typing import Any

_DELAY_SECONDS = 2.0


class Progress:
    """Count finished steps, and after two seconds show them on stderr.

    Use it as a context manager. Any thread may `advance` it; only the one that made it draws.
    """

    def __init__(self, label: str, total: int, enabled: bool = True) -> None:
        self.label, self.total, self.enabled = label, total, enabled
        self.done = 0
        self._due = time.monotonic() + _DELAY_SECONDS
        self._owner = threading.get_ident()
        self._lock = threading.Lock()
        self._bar: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Progress, (self.label, self.total, False)  # nobody watches another process

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, steps: int = 1) -> None:
        with self._lock:
            self.done += steps
        self.show()

    def show(self) -> None:
        if not self.enabled or time.monotonic() < self._due or threading.get_ident() != self._owner:
            return
        if self._bar is None:
            from tqdm import tqdm

            # A notebook's stderr is no terminal, but it redraws a line as one does.
            hidden = False if "ipykernel" in sys.modules else None
            self._bar = tqdm(
                desc=self.label, total=self.total, initial=self.done, leave=False, disable=hidden
            )
        self._bar.update(self.done - self._bar.n)

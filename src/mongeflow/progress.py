"""Progress: a bar on a terminal of one's own, and whole log lines where jobs share one or write to a file."""

import logging
import sys
import time
from typing import Self

from tqdm import tqdm

LOG = logging.getLogger("mongeflow")
LAYOUT = "{percentage:.0f}% after {elapsed}, {remaining} left{postfix}"


class Progress:
    """Reports the share done and the time left if `LOG` takes INFO. Lines come once in `interval` seconds."""

    bars = True

    def __init__(self, task: str, done: float = 0.0, interval: float = 20.0) -> None:
        self.task, self.initial, self.interval, self.note = task, done, interval, ""
        self.start = self.last = time.monotonic()
        self.bar = None
        if self.bars and LOG.isEnabledFor(logging.INFO) and sys.stderr.isatty():
            self.bar = tqdm(desc=task, total=1.0, initial=done, bar_format="{desc} |{bar}| " + LAYOUT, smoothing=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def update(self, done: float, note: str = "") -> None:
        """`done` runs from 0 to 1. A `note` stays until the next one."""
        self.note, now = note or self.note, time.monotonic()
        if self.bar is not None:
            self.bar.set_postfix_str(self.note, refresh=False)
            self.bar.update(done - self.bar.n)
        elif now - self.last >= self.interval:
            self.last = now
            meter = tqdm.format_meter(
                done, 1.0, now - self.start, initial=self.initial, bar_format=LAYOUT, postfix=self.note
            )
            LOG.info("%s %s", self.task, meter)

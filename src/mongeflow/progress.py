"""Progress as whole log lines, which stay readable when several jobs share a terminal or write to a file."""

import logging
import time

from tqdm import tqdm

LOG = logging.getLogger("mongeflow")


class Progress:
    """Logs the share done and the time left, at most once in `interval` seconds."""

    def __init__(self, task: str, total: int, done: int = 0, interval: float = 20.0) -> None:
        self.task, self.total, self.initial, self.interval = task, total, done, interval
        self.start = self.last = time.monotonic()

    def update(self, done: int, note: str = "") -> None:
        now = time.monotonic()
        if now - self.last >= self.interval:
            self.last = now
            layout = "{percentage:.0f}% after {elapsed}, {remaining} left{postfix}"
            meter = tqdm.format_meter(
                done, self.total, now - self.start, initial=self.initial, bar_format=layout, postfix=note
            )
            LOG.info("%s %s", self.task, meter)

"""Measuring time and memory, and naming the machine."""

import platform
import re
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def peak_megabytes() -> float:
    """This process's largest resident size. Linux reports kilobytes and macOS bytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def processor() -> str:
    """The processor's name, and whether it has AVX-512, on which the timings depend most."""
    listing = Path("/proc/cpuinfo")
    text = listing.read_text() if listing.exists() else ""
    named = re.search(r"model name\s*: (.*)", text)
    return (named[1] if named else platform.machine()) + " with AVX-512" * ("avx512f" in text)

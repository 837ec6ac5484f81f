"""Checks of the commands' arguments, made before any work."""

import errno
import operator
import os
from pathlib import Path

PathLike = str | os.PathLike[str]


def require_whole(name: str, value: int, least: int, most: float = float("inf")) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= operator.index(value) <= most:
        bounds = f"of at least {least}" if most == float("inf") else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")


def require_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written to. Nothing is made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is a file, but a folder is needed there")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(nearest))

"""Access to optional packages, with errors that name the extra to install."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Name the extra that supplies a package which the block fails to find."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{error.name} is not installed: run pip install 'mongeflow[{extra}]'"
        raise ModuleNotFoundError(message, name=error.name) from error


def packaged_file(package: str, name: str, extra: str) -> Path:
    """The path of a file that an installed package carries. The package is not imported."""
    with needs_extra(extra):
        return Path(str(distribution(package).locate_file(name)))

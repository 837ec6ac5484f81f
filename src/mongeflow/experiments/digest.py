"""A digest of the code that a stage runs, so that the workflow repeats a stage when its code changes."""

import ast
import hashlib
from functools import cache
from pathlib import Path

import mongeflow

ROOT = Path(mongeflow.__file__).parent


def _file(module: str) -> Path | None:
    package, *parts = module.split(".")
    base = ROOT.joinpath(*parts)
    candidates = (base / "__init__.py", base.with_suffix(".py")) if package == ROOT.name else ()
    return next((path for path in candidates if path.is_file()), None)


@cache
def _read(path: Path) -> tuple[str, set[Path]]:
    """The file's code without comments, docstrings or layout, and the package's files that it imports."""
    tree, imported = ast.parse(path.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
        elif isinstance(node, ast.Import):
            imported += [_file(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imported += [_file(f"{node.module}.{alias.name}") or _file(f"{node.module}") for alias in node.names]
    return ast.dump(tree), set(filter(None, imported))


def files_of(stage: str) -> set[Path]:
    """The stage's module and all that it imports from the package, directly or not."""
    found, waiting = set(), {ROOT / "experiments" / "stages" / f"{stage}.py"}
    while waiting:
        found |= waiting
        waiting = set().union(*(_read(path)[1] for path in waiting)) - found
    return found


@cache
def code_digest(stage: str) -> str:
    return hashlib.sha256("".join(_read(path)[0] for path in sorted(files_of(stage))).encode()).hexdigest()[:16]

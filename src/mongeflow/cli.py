"""The `mongeflow` command. Everything heavy is imported only after the arguments are parsed."""

import argparse
import ctypes
import logging
import platform
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from mongeflow.formats import ReadOptions
    from mongeflow.settings import Runtime

FORMATS = "SMILES (.smi, .txt, .csv, .tsv), .sdf, .g6 or .graphml, each also gzipped; .npz; a folder of .graphml"
# glibc's parameters, from malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"mongeflow {version('mongeflow')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="mongeflow", description="Few-step generation of graphs and molecules by flow matching.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, run: Any, summary: str, more: str) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}. {more}")
        made.set_defaults(run=run)
        return made

    train = command("train", _train, "train a model on your data", "The same command resumes an interrupted run.")
    train.add_argument("data", metavar="DATA", help=FORMATS)
    train.add_argument("--out", required=True, metavar="DIR", help="the model folder to write")
    train.add_argument("--minutes", type=float, default=10.0, metavar="M", help="the training time (default: 10)")
    train.add_argument("--coupling", metavar="NAME", help="such as random or gw+out (default: the recipe's own)")
    reading = _add_reading(train, "reading DATA")
    reading.add_argument("--class-column", metavar="NAME", help="the column or attribute of classes (default: class)")
    reading.add_argument(
        "--mixtures", choices=("largest", "keep", "skip"), help="for salts and mixtures (default: the largest fragment)"
    )
    reading.add_argument("--max-nodes", type=int, metavar="N", help="skip larger graphs (default: 128, at most 1024)")

    sample = command("sample", _sample, "sample from a model", "The suffix of --out chooses the format.")
    sample.add_argument("model", metavar="MODEL", help="a model folder, or qm9 or zinc")
    sample.add_argument(
        "--out",
        required=True,
        metavar="FILE",
        help="molecules: .csv, .tsv, .smi, .txt, .sdf; graphs: .graphml, .npz, .g6; a picture of either: .png",
    )
    sample.add_argument("-n", "--count", type=int, metavar="N", help="how many (default: 1000, or 36 for a picture)")
    sample.add_argument("--steps", type=int, default=5, metavar="K", help="network evaluations (default: 5)")
    sample.add_argument("--nodes", type=int, metavar="N", help="the node count (default: as in the training data)")
    sample.add_argument("--class", dest="label", metavar="NAME", help="the class (default: as in the training data)")

    evaluate = command("evaluate", _evaluate, "score any generator's samples", "Real data is scored beside them.")
    evaluate.add_argument("samples", metavar="SAMPLES", help=FORMATS)
    evaluate.add_argument(
        "--reference", required=True, metavar="DATA", help="a file, or qm9 or zinc; with a split, its test part"
    )
    evaluate.add_argument("--train", metavar="DATA", help="the training data, for novelty and the floor")
    evaluate.add_argument("--samples-column", metavar="NAME", help="the column of SMILES in SAMPLES")
    evaluate.add_argument("--json", action="store_true", help="print JSON instead of a table")
    _add_reading(evaluate, "reading the real data")

    for made in (train, sample):
        made.add_argument("--overwrite", action="store_true", help="replace what is at --out")
        made.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="(default: auto)")
    for made in (train, sample, evaluate):
        made.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")
        made.add_argument("-q", "--quiet", action="store_true", help="show no progress, only warnings")
    return parser


def _add_reading(parser: argparse.ArgumentParser, title: str) -> Any:
    group = parser.add_argument_group(title)
    group.add_argument("--column", metavar="NAME", help="the column of SMILES, by name or by number from 1")
    group.add_argument("--split-column", metavar="NAME", help="the column or attribute of splits (default: split)")
    for option, summary in (
        ("--ignore", "leave out this attribute, or class or split"),
        ("--categorical", "read this attribute as categories"),
        ("--continuous", "read this attribute as a number"),
    ):
        group.add_argument(option, action="append", metavar="NAME", help=f"{summary} (repeatable)")
    return group


def _options(arguments: argparse.Namespace) -> "ReadOptions":
    from mongeflow.formats import ReadOptions

    given = {name: getattr(arguments, name, None) for name in ReadOptions.model_fields.keys() - {"seed"}}
    return ReadOptions.model_validate({name: value for name, value in given.items() if value is not None})


def _runtime(arguments: argparse.Namespace) -> "Runtime":
    from mongeflow.settings import Runtime

    return Runtime(device=arguments.device)


def _train(arguments: argparse.Namespace) -> None:
    from mongeflow.commands.training import train

    train(
        arguments.data,
        arguments.out,
        minutes=arguments.minutes,
        coupling=arguments.coupling,
        seed=arguments.seed,
        options=_options(arguments),
        runtime=_runtime(arguments),
        overwrite=arguments.overwrite,
    )


def _sample(arguments: argparse.Namespace) -> None:
    from mongeflow.commands.sampling import draw

    usual = 36 if arguments.out.lower().endswith(".png") else 1000
    draw(
        arguments.model,
        usual if arguments.count is None else arguments.count,
        steps=arguments.steps,
        seed=arguments.seed,
        nodes=arguments.nodes,
        label=arguments.label,
        out=arguments.out,
        runtime=_runtime(arguments),
        overwrite=arguments.overwrite,
    )


def _evaluate(arguments: argparse.Namespace) -> None:
    from mongeflow.commands.evaluation import evaluate

    result = evaluate(
        arguments.samples,
        arguments.reference,
        train=arguments.train,
        options=_options(arguments),
        samples_column=arguments.samples_column,
        seed=arguments.seed,
    )
    print(result.to_json() if arguments.json else result)


def _keep_freed_memory() -> None:
    """By default glibc hands each large tensor back to the kernel, and every step pays to map it again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)


@contextmanager
def _logging(level: int) -> Iterator[None]:
    log, handler = logging.getLogger("mongeflow"), logging.StreamHandler()
    before = log.level
    log.addHandler(handler)
    log.setLevel(level)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(before)


def _one_line(error: Exception) -> str:
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"])).replace("_", "-")
        return f"{name}: {first['msg'].removeprefix('Value error, ')}"
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split()) or type(error).__name__


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. A mistake is one line on standard error."""
    parser = _parser()
    arguments = parser.parse_args(argv)
    if "run" not in arguments:
        parser.print_help(sys.stderr)
        return 2
    _keep_freed_memory()
    try:
        with _logging(logging.WARNING if arguments.quiet else logging.INFO):
            arguments.run(arguments)
    except (ValueError, OSError, ModuleNotFoundError, FloatingPointError, MemoryError) as error:
        print(f"mongeflow: {_one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        hint = ": the same command resumes from the last checkpoint" if arguments.run is _train else ""
        print(f"mongeflow: interrupted{hint}", file=sys.stderr)
        return 130
    return 0

"""What the channels of a data set mean: all that it takes to turn samples back into the user's terms."""

import json
import math
from pathlib import Path

from mongeflow.datasets.graphset import Space
from mongeflow.datasets.public import QM9_ELEMENTS, ZINC_ELEMENTS
from mongeflow.files import require_version, write_text
from mongeflow.settings import Settings

FORMAT_VERSION = 1
FILE_NAME = "schema.json"

# The names of the features that arrays hold without naming them.
EDGE_VALUES = "weight"
NODE_VALUES = "features"

Category = bool | int | float | str | None


class Feature(Settings):
    """One attribute of the nodes or of the edges. The entries of a vector are named `name[0]`, `name[1]`, ...

    With `categories` it is one of them, and None stands for its absence. Without, it is a number, and its
    channel runs from 0 at `low` to 1 at `high`. Samples are clipped to that range if it is `bounded`.
    """

    name: str
    categories: tuple[Category, ...] = ()
    low: float = 0.0
    high: float = 1.0
    bounded: bool = True
    whole: bool = False

    @property
    def width(self) -> int:
        return len(self.categories) or 1

    def __str__(self) -> str:
        kind = f"{self.width} categories" if self.categories else f"a number from {self.low:g} to {self.high:g}"
        return f"{self.name} ({'constant' if len(self.categories) == 1 else kind})"


class Schema(Settings):
    """Molecules have `elements` and `charges`, and other graphs the features of their `nodes` and `edges`.

    Where every feature is a category, an edge's category is 0 for none, and else 1 plus the flat index of its
    features' categories. Otherwise all channels are continuous, with categories one-hot, and the first edge
    channel says whether there is an edge. `complete` graphs have every edge, and need no such channel.
    """

    elements: tuple[str, ...] = ()
    charges: tuple[int, ...] = (-1, 0, 1)
    nodes: tuple[Feature, ...] = ()
    edges: tuple[Feature, ...] = ()
    complete: bool = False
    classes: tuple[str, ...] = ()

    @property
    def space(self) -> Space:
        classes = len(self.classes)
        if self.elements:
            return Space(4, (len(self.elements), len(self.charges)), True, classes)
        nodes, edges = ([feature.width for feature in part] for part in (self.nodes, self.edges))
        if all(feature.categories for feature in self.nodes + self.edges):
            return Space(1 + math.prod(edges), tuple(nodes) or (1,), True, classes)
        return Space(int(not self.complete) + sum(edges), (sum(nodes) or 1,), False, classes)

    def __str__(self) -> str:
        parts = {
            "elements": " ".join(self.elements),
            "charges": " ".join(map(str, self.charges)) if self.elements else "",
            "node features": ", ".join(map(str, self.nodes)),
            "edge features": ", ".join(map(str, self.edges)),
            "classes": ", ".join(self.classes),
        }
        return "; ".join(f"{name} {text}" for name, text in parts.items() if text) or "no features"

    def save(self, folder: Path) -> None:
        write_text(folder / FILE_NAME, json.dumps({"version": FORMAT_VERSION, **self.model_dump()}, indent=1))

    @classmethod
    def load(cls, folder: Path, space: Space) -> "Schema":
        """The schema that is stored in `folder` for graphs in `space`, or without one `of_space`."""
        path = folder / FILE_NAME
        if not path.exists():
            return cls.of_space(space)
        fields = json.loads(path.read_bytes())
        require_version(path, fields.pop("version", None), FORMAT_VERSION)
        schema = cls.model_validate(fields)
        if schema.space != space:
            raise ValueError(f"{path} describes graphs in {schema.space}, but its folder has {space}")
        return schema

    @classmethod
    def of_space(cls, space: Space) -> "Schema":
        """The schema of a built-in data set: QM9's or ZINC's molecules, or else the channels as they are."""
        for elements in (QM9_ELEMENTS, ZINC_ELEMENTS):
            if cls(elements=elements).space == space:
                return cls(elements=elements)
        classes = tuple(map(str, range(space.classes)))
        if not space.categorical:
            nodes = tuple(Feature(name=name, bounded=False) for name in names(NODE_VALUES, space.node_channels))
            edges = tuple(Feature(name=name, bounded=False) for name in names(EDGE_VALUES, space.edge_channels))
            return cls(nodes=nodes, edges=edges, complete=True, classes=classes)
        blocks = zip(names(NODE_VALUES, len(space.node_blocks)), space.node_blocks, strict=True)
        nodes = tuple(Feature(name=name, categories=tuple(range(count))) for name, count in blocks)
        edges = (Feature(name=EDGE_VALUES, categories=tuple(range(1, space.edge_channels))),)
        return cls(
            nodes=() if space.node_blocks == (1,) else nodes,
            edges=() if space.edge_channels == 2 else edges,
            classes=classes,
        )


def names(name: str, count: int) -> list[str]:
    """The names of the `count` entries of a vector. A single entry has the vector's own."""
    return [name] if count == 1 else [f"{name}[{entry}]" for entry in range(count)]

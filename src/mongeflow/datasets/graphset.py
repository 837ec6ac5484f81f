"""A collection of graphs of any sizes, kept in groups that share a node count and a class."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mongeflow.files import atomic, require_version
from mongeflow.graphs import Graphs

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Space:
    """The features of a data set.

    Categorical edges are one-hot over `edge_channels`, and channel 0 means "no edge". Categorical nodes are
    one one-hot block for each entry of `node_blocks`. `classes` is 0 for data without labels.
    """

    edge_channels: int
    node_blocks: tuple[int, ...]
    categorical: bool = False
    classes: int = 0

    @property
    def node_channels(self) -> int:
        return sum(self.node_blocks)

    @property
    def no_edge_channel(self) -> int | None:
        return 0 if self.categorical else None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Space":
        return cls(**{**fields, "node_blocks": tuple(fields["node_blocks"])})


@dataclass(frozen=True)
class Group:
    """M graphs of N nodes and one class.

    Continuous: float32 `edges` (M,N,N,Ce) and `nodes` (M,N,Cv).
    Categorical: uint8 category numbers, `edges` (M,N,N) and `nodes` (M,N,blocks).
    """

    edges: np.ndarray
    nodes: np.ndarray
    label: int = 0

    def __len__(self) -> int:
        return len(self.edges)

    @property
    def size(self) -> int:
        return int(self.edges.shape[1])

    def take(self, rows: np.ndarray | slice) -> "Group":
        return Group(self.edges[rows], self.nodes[rows], self.label)

    def draw(self, count: int, rng: np.random.Generator) -> "Group":
        """`count` graphs, which repeat only if the group has fewer."""
        return self.take(rng.choice(len(self), count, replace=len(self) < count))

    def features(self, space: Space) -> Graphs:
        """The graphs as float32 arrays, with categories one-hot and a zero edge diagonal."""
        if not space.categorical:
            return Graphs(self.edges, self.nodes)
        edges = np.eye(space.edge_channels, dtype=np.float32).take(self.edges, axis=0)
        edges[:, np.arange(self.size), np.arange(self.size)] = 0
        blocks = [np.eye(k, dtype=np.float32)[self.nodes[..., b]] for b, k in enumerate(space.node_blocks)]
        return Graphs(edges, np.concatenate(blocks, axis=-1))


@dataclass(frozen=True)
class GraphSet:
    """Groups of graphs in one feature space."""

    space: Space
    groups: tuple[Group, ...]

    def __len__(self) -> int:
        return sum(map(len, self.groups))

    @classmethod
    def merge(cls, space: Space, groups: Iterable[Group]) -> "GraphSet":
        """Join the groups that share a node count and a class, and sort by those two."""
        alike: dict[tuple[int, int], list[Group]] = {}
        for group in filter(len, groups):
            alike.setdefault((group.size, group.label), []).append(group)
        merged = (
            Group(np.concatenate([g.edges for g in parts]), np.concatenate([g.nodes for g in parts]), label)
            for (_, label), parts in sorted(alike.items())
        )
        return cls(space, tuple(merged))

    def draw(self, count: int, rng: np.random.Generator) -> "GraphSet":
        """`count` graphs, uniformly and without replacement."""
        if count > len(self):
            raise ValueError(f"cannot draw {count} graphs from a set of {len(self)}")
        counts = rng.multivariate_hypergeometric([len(group) for group in self.groups], count)
        drawn = (g.take(rng.choice(len(g), k, replace=False)) for g, k in zip(self.groups, counts, strict=True))
        return GraphSet.merge(self.space, drawn)

    def save(self, path: Path) -> None:
        """Write a compressed `.npz` file."""
        labels = [int(group.label) for group in self.groups]
        header = {"version": FORMAT_VERSION, "space": asdict(self.space), "labels": labels}
        arrays: dict[str, Any] = {"header": np.array(json.dumps(header))}
        for number, group in enumerate(self.groups):
            arrays |= {f"edges{number}": group.edges, f"nodes{number}": group.nodes}
        with atomic(path) as partial:
            np.savez_compressed(partial, **arrays)

    @classmethod
    def load(cls, path: Path) -> "GraphSet":
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].item())
            require_version(path, header["version"], FORMAT_VERSION)
            groups = (
                Group(arrays[f"edges{number}"], arrays[f"nodes{number}"], label)
                for number, label in enumerate(header["labels"])
            )
            return cls(Space.from_json(header["space"]), tuple(groups))

"""A batch of graphs with one node count, held as tensors or as arrays."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np


def is_tensor(value: Any) -> bool:
    """Whether `value` is a PyTorch tensor, without importing PyTorch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def to_numpy(value: Any) -> np.ndarray:
    """`value` as an array on the host. Floats narrower than 32 bits, which NumPy may lack, are widened."""
    if not is_tensor(value):
        return np.asarray(value)
    if value.is_floating_point() and value.element_size() < 4:
        value = value.float()
    return np.asarray(value.numpy(force=True))


def like(model: Any, value: Any) -> Any:
    """`value` as the same kind of container as `model`, and on its device."""
    if is_tensor(model):
        return sys.modules["torch"].as_tensor(value, device=model.device)
    return to_numpy(value)


def _rows(features: Any, axes: int, numbers: np.ndarray) -> Any:
    """Entries of `features`, by their flat `numbers` over the first `axes` axes."""
    tail = tuple(features.shape[axes:])
    flat = features.reshape(int(np.prod(features.shape[:axes])), *tail)
    if is_tensor(flat):
        return flat.index_select(0, like(flat, numbers.ravel())).reshape(*numbers.shape, *tail)
    return flat.take(numbers, axis=0)


@dataclass(frozen=True, eq=False)
class Graphs:
    """B undirected graphs of N nodes.

    `edges` is (B,N,N,Ce) and symmetric, `nodes` is (B,N,Cv) or None, and `mask` is None or (B,N), true at the
    real nodes of a padded batch. Only shapes are checked here; `align` and `couple` check the values.
    """

    edges: Any
    nodes: Any = None
    mask: Any = None

    def __post_init__(self) -> None:
        for name in ("edges", "nodes", "mask"):
            value = getattr(self, name)
            if (name == "edges" or value is not None) and not (isinstance(value, np.ndarray) or is_tensor(value)):
                raise TypeError(f"{name} must be a NumPy array or a PyTorch tensor, not {type(value).__name__}")
        shape = tuple(self.edges.shape)
        if len(shape) != 4 or shape[1] != shape[2]:
            raise ValueError(
                f"edges must have shape (B,N,N,Ce), not {shape}; for adjacency matrices pass edges[..., None]"
            )
        if self.nodes is not None and (self.nodes.ndim != 3 or tuple(self.nodes.shape[:2]) != shape[:2]):
            raise ValueError(f"nodes must have shape ({shape[0]}, {shape[1]}, Cv), not {tuple(self.nodes.shape)}")
        if self.mask is not None and tuple(self.mask.shape) != shape[:2]:
            raise ValueError(f"mask must have shape {shape[:2]} like edges, not {tuple(self.mask.shape)}")

    def __len__(self) -> int:
        return int(self.edges.shape[0])

    @property
    def size(self) -> int:
        """N, padding included."""
        return int(self.edges.shape[1])

    def take(self, index: Any) -> Graphs:
        """The graphs at `index`, a slice or a sequence of positions."""
        parts = (self.edges, self.nodes, self.mask)
        if isinstance(index, slice):
            return Graphs(*(None if part is None else part[index] for part in parts))
        return Graphs(*(None if part is None else part[like(part, index)] for part in parts))

    def relabel(self, permutation: Any) -> Graphs:
        """The same graphs, with node `permutation[b, i]` of graph b moved to place i."""
        order, size = to_numpy(permutation), self.size
        if order.shape != (len(self), size):
            raise ValueError(f"permutation must have shape {(len(self), size)}, not {order.shape}")
        if order.dtype.kind not in "iu" or (np.sort(order, axis=1) != np.arange(size)).any():
            raise ValueError(f"each row of permutation must hold the integers 0 to {size - 1} once each")
        order = order.astype(np.int64, copy=False)
        nodes = order + size * np.arange(len(self))[:, None]
        return Graphs(
            _rows(self.edges, 3, size * nodes[:, :, None] + order[:, None, :]),
            None if self.nodes is None else _rows(self.nodes, 2, nodes),
            None if self.mask is None else _rows(self.mask, 2, nodes),
        )

    def to_packed(self) -> Any:
        """The paper's (B,N,N,Ce+Cv) tensor: edge channels first, then node channels on the diagonal."""
        if self.nodes is None:
            return self.edges
        nodes = like(self.edges, self.nodes)
        diagonal = nodes[:, :, None, :] * like(nodes, np.eye(self.size, dtype=bool)[:, :, None])
        join = sys.modules["torch"].cat if is_tensor(nodes) else np.concatenate
        return join([self.edges, diagonal], -1)

    @classmethod
    def from_packed(cls, packed: Any, edge_channels: int, mask: Any = None) -> Graphs:
        """The inverse of `to_packed`: the channels after the first `edge_channels` hold node features."""
        whole = cls(packed, mask=mask)
        if not 1 <= edge_channels <= packed.shape[3]:
            raise ValueError(f"edge_channels must be between 1 and {packed.shape[3]}, not {edge_channels}")
        if edge_channels == packed.shape[3]:
            return whole
        rest = packed[..., edge_channels:]
        if (rest[:, like(rest, ~np.eye(whole.size, dtype=bool))] != 0).any():
            raise ValueError(
                f"the channels after the first {edge_channels} are not zero off the diagonal, "
                "so they are not node features: check edge_channels"
            )
        nodes = like(rest, np.arange(whole.size))
        return cls(packed[..., :edge_channels], rest[:, nodes, nodes], mask)

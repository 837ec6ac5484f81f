"""The XEy graph transformer (Vignac et al. 2023), with a node (X), an edge (E) and a global (y) stream."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from mongeflow.models.parts import mlp, off_diagonal, rectify

Widths = tuple[int, ...]


def pool(items: Tensor) -> Tensor:
    """(B,M,C) -> (B,4C): mean, minimum, maximum and the biased standard deviation, which exists at M = 1."""
    mean = items.mean(1)
    variance = (items - mean[:, None]).square().mean(1)
    return torch.cat([mean, items.amin(1), items.amax(1), (variance + 1e-5).sqrt()], dim=-1)


class Residual(nn.Module):
    """Adds an update to a stream and then a feed-forward block, with LayerNorm after each."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, hidden)
        self.contract = nn.Linear(hidden, width)
        self.second_norm = nn.LayerNorm(width)

    def forward(self, stream: Tensor, update: Tensor, dropout: float) -> Tensor:
        def drop(values: Tensor) -> Tensor:
            return functional.dropout(values, dropout) if dropout else values

        stream = self.first_norm(stream + drop(update))
        hidden = rectify(self.expand(stream))
        return self.second_norm(stream + drop(self.contract(drop(hidden))))


class Layer(nn.Module):
    """One layer. Projections of the same input share one matrix product.

    The global stream is updated first and used at once, so the last layer has no unused weights.
    """

    def __init__(self, widths: Widths, feed_forward: Widths, heads: int) -> None:
        super().__init__()
        node, edge, whole = widths
        self.score_scale = 1 / math.sqrt(node // heads)
        self.gather = nn.Linear(whole + 4 * node + 4 * edge, whole)
        self.global_out = mlp(whole, whole, whole)
        self.global_film = nn.Linear(whole, 4 * node)
        self.query_key_value = nn.Linear(node, 3 * node)
        self.edge_film = nn.Linear(edge, 2 * node)
        self.node_out = nn.Linear(node, node)
        self.edge_out = nn.Linear(node, edge)
        self.node_residual, self.edge_residual, self.global_residual = map(Residual, widths, feed_forward)
        # Each layer starts as the identity. Otherwise the norms wash out the input, and a high rate collapses.
        silent = [self.global_out[-1], self.global_film, self.node_out, self.edge_out]
        silent += [part.contract for part in (self.node_residual, self.edge_residual, self.global_residual)]
        for parameter in nn.ModuleList(silent).parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor, e: Tensor, y: Tensor, dropout: float) -> tuple[Tensor, Tensor, Tensor]:
        """Update x (B,N,dx), e (B,N,N,de) and y (B,dy)."""
        count, size, _ = x.shape
        summary = self.gather(torch.cat([y, pool(x), pool(e.flatten(1, 2))], dim=-1))
        y = self.global_residual(y, self.global_out(summary), dropout)
        x_scale, x_shift, e_scale, e_shift = self.global_film(y)[:, None].chunk(4, dim=-1)

        # Matrix products see two-dimensional rows: with symbolic sizes, that spares the compiled code copies.
        node_rows, edge_rows = x.flatten(0, 1), e.flatten(0, 2)
        query, key, value = self.query_key_value(node_rows).view(count, size, -1).chunk(3, dim=-1)
        scale, shift = self.edge_film(edge_rows).view(count, size, size, -1).chunk(2, dim=-1)
        scores = (self.score_scale * query)[:, :, None] * key[:, None] * (1 + scale) + shift
        attended = (scores.softmax(2) * value[:, None]).sum(2)

        node_update = (attended * (1 + x_scale) + x_shift).flatten(0, 1)
        edge_update = (scores * (1 + e_scale[:, None]) + e_shift[:, None]).flatten(0, 2)
        node_rows = self.node_residual(node_rows, self.node_out(node_update), dropout)
        edge_rows = self.edge_residual(edge_rows, self.edge_out(edge_update), dropout)
        return node_rows.view(x.shape), edge_rows.view(e.shape), y


class XEy(nn.Module):
    """Maps node, edge and global inputs to node outputs and symmetric edge outputs with a zero diagonal."""

    def __init__(
        self,
        inputs: Widths,
        outputs: tuple[int, int],
        widths: Widths,
        feed_forward: Widths,
        layers: int,
        heads: int,
    ) -> None:
        super().__init__()
        self.node_in, self.edge_in, self.global_in = map(mlp, inputs, widths, widths)
        self.layers = nn.ModuleList(Layer(widths, feed_forward, heads) for _ in range(layers))
        self.node_out, self.edge_out = map(mlp, widths, widths, outputs)

    def forward(
        self, x: Tensor, e: Tensor, y: Tensor, dropout: float, run_layer: Callable[..., tuple[Tensor, ...]]
    ) -> tuple[Tensor, Tensor]:
        """Compute in the weights' precision, and return the inputs' precision."""
        given, inner = x.dtype, next(self.parameters()).dtype
        x, e, y = self.node_in(x.to(inner)), self.edge_in(e.to(inner)), self.global_in(y.to(inner))
        for layer in self.layers:
            x, e, y = run_layer(layer, x, e, y, dropout)
        e = self.edge_out(e).to(given)
        return self.node_out(x).to(given), (e + e.transpose(1, 2)) * (off_diagonal(x.shape[1], e)[..., None] / 2)

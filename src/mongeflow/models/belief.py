"""A layer with a wide node stream and a thin, symmetric pair stream that holds a belief about every edge.

The pair stream is (C,B,N,N): with channels first, mixing them is one matrix product, and a channel is a batch
of adjacency matrices. On categorical data its first channels are the edge logits so far. Each layer turns them
into probabilities and counts degrees and rings under those, so that it can see a broken valence and mend it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mongeflow.datasets.graphset import Space
from mongeflow.models.parts import rectify
from mongeflow.models.structure import paths
from mongeflow.settings import Model

# Bilinear forms through which the nodes update the pairs.
FORMS = 8
# Channels of path counts, or of learned two-step products on continuous data.
PATHS = 4
# Logits move this much faster than the stream that holds them. Probabilities enter at about a stream's scale.
LOGIT_SCALE, PROBABILITY_SCALE = 2.0, 3.0
# Turns a sum over a few neighbours into a stream's scale.
SUM_SCALE = 0.3


def linear(inputs: int, outputs: int, *, silent: bool = False, bias: bool = False) -> nn.Linear:
    """A map that keeps the variance, or that starts at zero."""
    layer = nn.Linear(inputs, outputs, bias=bias)
    nn.init.normal_(layer.weight, std=0.0 if silent else inputs**-0.5)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


def normalise(rows: Tensor) -> Tensor:
    return functional.rms_norm(rows, rows.shape[-1:], eps=1e-5)


class Layer(nn.Module):
    """Pairs inform nodes, nodes attend to one another under a bias from the pairs, and nodes update the pairs."""

    def __init__(self, space: Space, settings: Model) -> None:
        super().__init__()
        (node, pair), (node_hidden, pair_hidden) = settings.widths, settings.feed_forward
        self.heads, self.walks = settings.heads, settings.walks
        self.categories = space.edge_channels if space.categorical else 0
        features = pair + self.categories + PATHS * self.walks
        if self.walks and not self.categories:
            self.links = linear(pair, PATHS)
        self.gather = linear(features, node)
        self.query_key_value = linear(node, 3 * node)
        self.attention_bias = linear(features, self.heads)
        self.attention_out = linear(node, node, silent=True)
        self.expand, self.contract = linear(node, node_hidden), linear(node_hidden, node, silent=True)
        self.forms = linear(node, node, bias=True)
        self.pair_expand, self.pair_contract = (
            linear(features + FORMS, pair_hidden),
            linear(pair_hidden, pair, silent=True),
        )

    def _beliefs(self, pairs: Tensor, evidence: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Pair features (F,B,N,N), and their sums over each node's believed edges (F,B,N)."""
        types = (LOGIT_SCALE * pairs[: self.categories] + evidence).softmax(0)[1:] * mask
        adjacency = types.sum(0)
        counted = [PROBABILITY_SCALE * types, PROBABILITY_SCALE * adjacency[None]]
        weighed = [pairs]
        if self.walks:
            counts = paths(adjacency.detach(), mask).clamp_min(0)
            weighed.append(PROBABILITY_SCALE * counts / (1 + counts))
        sums = [(part * adjacency).sum(-1) for part in weighed] + [part.sum(-1) for part in counted]
        return torch.cat(weighed + counted), SUM_SCALE * torch.cat(sums)

    def _products(self, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """The same for continuous data, which has no beliefs: the paths are learned, and sums become means."""
        if self.walks:
            links = (self.links.weight @ pairs.flatten(1) - 2).sigmoid().view(-1, *pairs.shape[2:])
            pairs = torch.cat([pairs, torch.bmm(links, links.mT).view(-1, *pairs.shape[1:])])
        return pairs, pairs.mean(-1)

    def forward(self, nodes: Tensor, pairs: Tensor, evidence: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Update nodes (B,N,D) and pairs (C,B,N,N). `evidence` is the state's own share of the edge logits."""
        count, size, width = nodes.shape
        features, summary = self._beliefs(pairs, evidence, mask) if self.categories else self._products(pairs)
        rows = nodes.flatten(0, 1) + self.gather(summary.flatten(1).T)

        # Matrix products see two dimensions: with symbolic sizes, every reshape between them would be a slow copy.
        columns = features.flatten(1)
        projected = self.query_key_value(normalise(rows)).view(count * size, 3, self.heads, -1)
        query, key, value = projected.permute(1, 2, 0, 3).contiguous().view(3, self.heads * count, size, -1)
        scores = torch.bmm(query, key.mT) * (0.5 * (width // self.heads) ** -0.5)
        weights = (scores + LOGIT_SCALE * (self.attention_bias.weight @ columns).view(scores.shape)).softmax(-1)
        attended = torch.bmm(weights, value).view(self.heads, count * size, -1).transpose(0, 1)
        rows = rows + self.attention_out(attended.reshape(count * size, width))
        rows = rows + self.contract(rectify(self.expand(normalise(rows))))

        # Every symmetric bilinear form is a sum of squares with signs, so the pairs stay symmetric.
        rank = width // FORMS
        vectors = self.forms(normalise(rows)).view(-1, FORMS, rank).transpose(0, 1).reshape(-1, size, rank)
        signs = (torch.arange(rank, device=rows.device) % 2 * 2 - 1).to(rows.dtype) * (2 * rank) ** -0.5
        forms = torch.bmm(vectors * signs, vectors.mT).view(FORMS, -1)
        update = self.pair_contract.weight @ rectify(self.pair_expand.weight @ torch.cat([columns, forms]))
        return rows.view(nodes.shape), pairs + update.view(pairs.shape) / LOGIT_SCALE

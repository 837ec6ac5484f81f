"""The few-step recipe's network: the inputs and outputs around a stack of belief layers."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from mongeflow.datasets.graphset import Space
from mongeflow.graphs import Graphs
from mongeflow.models.belief import FORMS, LOGIT_SCALE, PROBABILITY_SCALE, SUM_SCALE, Layer, linear, normalise
from mongeflow.models.network import Network
from mongeflow.models.parts import off_diagonal
from mongeflow.models.structure import sharpness
from mongeflow.settings import Model

# Pairs whose places differ by more than this share one embedding.
REACH = 16
PLACE_FREQUENCIES = 8
# A continuous output's scale for edges and for nodes.
VELOCITY_SCALES = 0.4, 0.3


class BeliefNetwork(Network):
    """Equivariant, unless `positions` tells each node its place.

    On categorical data the output is each entry's own evidence, by Bayes' rule, plus what the layers learn from
    the rest of the graph. Three gains, which depend on the time, let it trust that evidence more or less.
    """

    highest_frequency = 24.0
    compiled_sampling_gain = 0.15

    def __init__(self, space: Space, settings: Model) -> None:
        super().__init__(space, settings, Layer.forward)
        node, pair = settings.widths
        if node % FORMS:
            raise ValueError(f"the belief network's node width must be a multiple of {FORMS}, not {node}")
        if space.categorical and (pair <= space.edge_channels or settings.source != "gaussian"):
            raise ValueError(
                f"on categorical data the belief network needs the gaussian source, and an edge width above "
                f"the {space.edge_channels} edge categories"
            )
        pair_inputs = 2 * space.edge_channels - 1 if space.categorical else space.edge_channels
        self.pair_in, self.pair_context = linear(pair_inputs, pair), linear(self.context_channels, pair)
        self.offsets = nn.Parameter(torch.randn(pair, 1 + (REACH if settings.positions else 1)) / 2)
        self.node_in = linear(space.node_channels * (1 + space.categorical) + pair_inputs, node)
        self.node_context = linear(self.context_channels, node, bias=True)
        if settings.positions:
            self.places = linear(4 * PLACE_FREQUENCIES, node)
        self.layers = nn.ModuleList(Layer(space, settings) for _ in range(settings.layers))
        self.gains = linear(self.context_channels, 3, silent=True, bias=True)
        self.node_out = linear(node, space.node_channels, silent=True, bias=True)
        if not space.categorical:
            self.pair_out = linear(pair, space.edge_channels, silent=True)

    @property
    def pair_channels(self) -> int:
        return self.settings.widths[1] + self.settings.feed_forward[1]

    def peak_activations(self, size: int) -> int:
        return 3 * self.pair_channels * size**2 + (5 * self.settings.widths[0] + self.settings.feed_forward[0]) * size

    def layer_arguments(self, count: int, size: int, dropout: float) -> tuple[Any, ...]:
        node, pair = self.settings.widths
        nodes, pairs = self.stream(count, size, node), self.stream(pair, count, size, size)
        evidence = self.stream(self.space.edge_channels, count, size, size)
        evidence.requires_grad_(evidence.requires_grad and self.space.categorical)
        return self.layers[0], nodes, pairs, evidence, off_diagonal(size, nodes)

    def forward(
        self, state: Graphs, time: Tensor, label: int = 0, guess: Graphs | None = None, dropout: float = 0.0
    ) -> Graphs:
        if dropout:
            raise ValueError("the belief network has no dropout: set fine_tuning.dropout to 0")
        context = self.context(time, state.size, label).to(self.offsets.dtype)
        gains = self.gains(context).to(time.dtype).T[..., None, None]
        edges = state.edges.permute(3, 0, 1, 2).contiguous()
        if self.space.categorical:
            edges, nodes = self._logits(edges, state.nodes, time[:, None, None], context, gains)
        else:
            edges, nodes = self._velocity(edges, state.nodes, context, gains)
        return Graphs((edges * off_diagonal(state.size, time)).permute(1, 2, 3, 0), nodes)

    def _logits(
        self, edges: Tensor, nodes: Tensor, time: Tensor, context: Tensor, gains: Tensor
    ) -> tuple[Tensor, Tensor]:
        categories, _, size, _ = edges.shape
        sharp, loudness = sharpness(time), 1 / (1 - time).clamp_min(0.05)
        # The prior odds give a node about two edges.
        prior = torch.eye(categories, device=time.device)[0, :, None, None, None] * math.log(1.5 * size)
        edge_posterior = (sharp * edges + prior).softmax(0)[1:] * off_diagonal(size, time)
        node_posterior = [block.softmax(-1) for block in (sharp * nodes).split(list(self.space.node_blocks), -1)]
        evidence = edges * (sharp * (1 + gains[0]) + 4 * gains[2]) + prior
        pairs, node_output = self._stack(
            torch.cat([loudness * edges, PROBABILITY_SCALE * edge_posterior]),
            torch.cat([loudness * nodes, 2 * torch.cat(node_posterior, -1)], -1),
            evidence,
            context,
        )
        logits = LOGIT_SCALE * pairs[:categories].to(time.dtype)
        return _symmetric(logits) + evidence, node_output.to(time.dtype) + sharp * (1 + gains[1]) * nodes

    def _velocity(self, edges: Tensor, nodes: Tensor, context: Tensor, gains: Tensor) -> tuple[Tensor, Tensor]:
        shift, scale = self.settings.input_shift, self.settings.input_scale
        edges, nodes = (edges - shift) * off_diagonal(edges.shape[-1], edges), nodes - shift
        pairs, node_output = self._stack(scale * edges, scale * nodes, edges, context)
        edge_output = _symmetric(_mix(self.pair_out, pairs).to(edges.dtype))
        return (
            VELOCITY_SCALES[0] * edge_output + gains[0] * edges,
            VELOCITY_SCALES[1] * node_output.to(nodes.dtype) + gains[1] * nodes,
        )

    def _stack(self, pairs: Tensor, nodes: Tensor, evidence: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """From pair and node inputs to the last pair stream and the node output, in the weights' precision."""
        size, dtype = nodes.shape[1], context.dtype
        pairs, place = pairs.to(dtype), torch.arange(size, device=context.device)
        nodes = self.node_in(torch.cat([nodes.to(dtype), SUM_SCALE * pairs.sum(-1).permute(1, 2, 0)], -1))
        nodes = nodes + self.node_context(context)[:, None]
        if self.settings.positions:
            frequencies = 1.5 * torch.logspace(0, -1.7, PLACE_FREQUENCIES, device=context.device)
            angles = (torch.stack([place, size - 1 - place], -1)[..., None] * frequencies).flatten(1)
            nodes = nodes + self.places(torch.cat([angles.sin(), angles.cos()], -1).to(dtype))

        offsets = (place[:, None] - place).abs().clamp_max(self.offsets.shape[1] - 1)
        pairs = _mix(self.pair_in, pairs) + self.offsets[:, None, offsets]
        pairs = pairs + self.pair_context(context).T[..., None, None] / 2
        if self.space.categorical:
            # The logits start at the evidence alone.
            pairs = torch.cat([torch.zeros_like(pairs[: len(evidence)]), pairs[len(evidence) :]])
        evidence, mask = evidence.to(dtype), off_diagonal(size, context)
        for layer in self.layers:
            nodes, pairs = self.run_layer(layer, nodes, pairs, evidence, mask)
        return pairs, self.node_out(normalise(nodes))


def _mix(layer: nn.Linear, channels: Tensor) -> Tensor:
    """A linear map of the first axis."""
    return (layer.weight @ channels.flatten(1)).view(-1, *channels.shape[1:])


def _symmetric(pairs: Tensor) -> Tensor:
    """Undo what rounding has made of the pair stream's symmetry."""
    return (pairs + pairs.mT) / 2

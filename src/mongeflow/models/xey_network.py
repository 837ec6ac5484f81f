"""The paper's network: it assembles the inputs that the settings ask for and runs XEy on them."""

from typing import Any

import torch
from torch import Tensor

from mongeflow.datasets.graphset import Space
from mongeflow.graphs import Graphs
from mongeflow.models import structure
from mongeflow.models.network import Network
from mongeflow.models.xey import Layer, XEy
from mongeflow.settings import Model


class XEyNetwork(Network):
    highest_frequency = 64.0

    def __init__(self, space: Space, settings: Model) -> None:
        super().__init__(space, settings, Layer.forward)
        if not space.categorical and (settings.rrwp or settings.structural_statistics):
            raise ValueError("rrwp and structural_statistics need categorical edges")
        copies, statistics = 1 + settings.self_conditioning, settings.structural_statistics
        inputs = (
            copies * space.node_channels + settings.rrwp + statistics * structure.NODE_STATISTICS,
            copies * space.edge_channels + max(1, settings.rrwp),
            self.context_channels + statistics * structure.GLOBAL_STATISTICS,
        )
        outputs = (space.node_channels, space.edge_channels)
        self.xey = XEy(inputs, outputs, settings.widths, settings.feed_forward, settings.layers, settings.heads)

    @property
    def pair_channels(self) -> int:
        return self.settings.widths[0] + self.settings.widths[1]

    def peak_activations(self, size: int) -> int:
        node, edge, _ = self.settings.widths
        return (4 * node + 2 * edge + self.settings.feed_forward[1] + self.settings.rrwp) * size**2

    def layer_arguments(self, count: int, size: int, dropout: float) -> tuple[Any, ...]:
        shapes = zip([(count, size), (count, size, size), (count,)], self.settings.widths, strict=True)
        return self.xey.layers[0], *(self.stream(*shape, width) for shape, width in shapes), dropout

    def forward(
        self, state: Graphs, time: Tensor, label: int = 0, guess: Graphs | None = None, dropout: float = 0.0
    ) -> Graphs:
        settings, device = self.settings, time.device
        count, size, _ = state.nodes.shape
        x = [(state.nodes - settings.input_shift) * settings.input_scale]
        e = [(state.edges - settings.input_shift) * settings.input_scale]
        y = [self.context(time, size, label)]
        if settings.self_conditioning:
            x.append(torch.zeros_like(state.nodes) if guess is None else guess.nodes)
            e.append(torch.zeros_like(state.edges) if guess is None else guess.edges)
        if settings.rrwp or settings.structural_statistics:
            posterior = structure.edge_posterior(state.edges, time)
        if settings.structural_statistics:
            of_nodes, of_graph = structure.statistics(posterior)
            x.append(of_nodes)
            y.append(of_graph)
        if settings.rrwp:
            e.append(structure.random_walks(posterior.sum(-1), settings.rrwp))
            x.append(e[-1].diagonal(dim1=1, dim2=2).transpose(1, 2))
        else:
            # The walks of length 0 alone, which mark the diagonal.
            e.append(torch.eye(size, device=device)[..., None].expand(count, -1, -1, -1))

        nodes, edges = self.xey(
            torch.cat(x, dim=-1), torch.cat(e, dim=-1), torch.cat(y, dim=-1), dropout, self.run_layer
        )
        return Graphs(edges, nodes)

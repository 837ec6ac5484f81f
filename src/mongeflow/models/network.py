"""The network of a flow: it assembles the inputs that the settings ask for and runs XEy on them."""

import math

import torch
from torch import Tensor, nn

from mongeflow.datasets.graphset import Space
from mongeflow.graphs import Graphs
from mongeflow.models import structure
from mongeflow.models.xey import XEy
from mongeflow.settings import Model

HIGHEST_FREQUENCY = 64.0


class Network(nn.Module):
    """An equivariant map from a state and a time to a velocity, or to the logits of a categorical endpoint."""

    def __init__(self, space: Space, settings: Model) -> None:
        super().__init__()
        if not space.categorical and (settings.rrwp or settings.structural_statistics):
            raise ValueError("rrwp and structural_statistics need categorical edges")
        self.space, self.settings = space, settings
        copies, statistics = 1 + settings.self_conditioning, settings.structural_statistics
        inputs = (
            copies * space.node_channels + settings.rrwp + statistics * structure.NODE_STATISTICS,
            copies * space.edge_channels + max(1, settings.rrwp),
            settings.time_embedding + 1 + space.classes + statistics * structure.GLOBAL_STATISTICS,
        )
        outputs = (space.node_channels, space.edge_channels)
        self.xey = XEy(inputs, outputs, settings.widths, settings.feed_forward, settings.layers, settings.heads)

    def forward(
        self, state: Graphs, time: Tensor, label: int = 0, guess: Graphs | None = None, dropout: float = 0.0
    ) -> Graphs:
        """`time` is (B,), `label` the batch's class, and `guess` an earlier estimate of the endpoint."""
        settings, device = self.settings, time.device
        count, size, _ = state.nodes.shape
        x = [(state.nodes - settings.input_shift) * settings.input_scale]
        e = [(state.edges - settings.input_shift) * settings.input_scale]
        frequencies = torch.logspace(0, 1, settings.time_embedding // 2, HIGHEST_FREQUENCY, device=device)
        angles = time[:, None] * frequencies
        # Means and softmaxes cannot count nodes, so the global stream is told how many there are.
        y = [angles.sin(), angles.cos(), time.new_full((count, 1), math.log(size / 10))]

        if self.space.classes:
            y.append(torch.eye(self.space.classes, device=device)[label].expand(count, -1))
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

        nodes, edges = self.xey(torch.cat(x, dim=-1), torch.cat(e, dim=-1), torch.cat(y, dim=-1), dropout)
        return Graphs(edges, nodes)

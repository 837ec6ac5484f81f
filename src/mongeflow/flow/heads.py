"""What the network's output means: a velocity for continuous data, an endpoint's logits for categorical."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mongeflow.datasets.graphset import Group, Space
from mongeflow.flow.paths import advance, difference
from mongeflow.graphs import Graphs
from mongeflow.models.parts import off_diagonal


def _over_channels(operation: str, edges: Tensor) -> Tensor:
    """A softmax or log-softmax over the last axis, moved first: the CPU kernel is slow on a short last axis."""
    return getattr(edges.movedim(-1, 0), operation)(0).movedim(0, -1)


def _per_node(edges: Tensor, nodes: Tensor, graphs: Graphs) -> Tensor:
    """The joint loss, in which each unordered pair counts as much as each node feature."""
    return (edges / 2 + nodes) / (len(graphs) * graphs.size)


@dataclass(frozen=True)
class VelocityHead:
    """The output is the velocity F - E."""

    joint: bool = False

    def loss(self, output: Graphs, source: Graphs, target: Graphs) -> Tensor:
        """The mean squared error over all entries but the edge diagonal (the paper's equation 9)."""
        error = difference(output, difference(target, source))
        if self.joint:
            return _per_node(error.edges.square().sum(), error.nodes.square().sum(), target)
        entries = error.edges[:, :, 1:].numel() + error.nodes.numel()
        return (error.edges.square().sum() + error.nodes.square().sum()) / entries

    def endpoint(self, output: Graphs, state: Graphs, time: Tensor) -> Graphs:
        return advance(state, output, 1 - time)

    def finish(self, state: Graphs, label: int) -> Group:
        return Group(state.edges.cpu().numpy(), state.nodes.cpu().numpy(), label)


@dataclass(frozen=True)
class EndpointHead:
    """The output holds logits: one softmax for each edge, and one for each block of each node."""

    node_blocks: list[int]
    bond_weight: float = 1.0
    joint: bool = False

    def loss(self, output: Graphs, source: Graphs, target: Graphs) -> Tensor:
        """The weighted edge cross-entropy plus the mean of the node blocks' (the paper's equation 10)."""
        count, size, _ = target.nodes.shape
        edges = -(target.edges * _over_channels("log_softmax", output.edges)).sum()
        logs = torch.cat([block.log_softmax(-1) for block in output.nodes.split(self.node_blocks, -1)], -1)
        nodes = -(target.nodes * logs).sum()
        if self.joint:
            return _per_node(self.bond_weight * edges, nodes, target)
        pairs = max(1, count * size * (size - 1))
        return self.bond_weight * edges / pairs + nodes / (count * size * len(self.node_blocks))

    def endpoint(self, output: Graphs, state: Graphs, time: Tensor) -> Graphs:
        """The mean of the predicted endpoint."""
        nodes = torch.cat([block.softmax(-1) for block in output.nodes.split(self.node_blocks, -1)], -1)
        return Graphs(_over_channels("softmax", output.edges) * off_diagonal(output.size, time)[..., None], nodes)

    def finish(self, state: Graphs, label: int) -> Group:
        """Each edge's and each block's largest category."""
        nodes = torch.stack([block.argmax(-1) for block in state.nodes.split(self.node_blocks, -1)], -1)
        return Group(state.edges.argmax(-1).byte().cpu().numpy(), nodes.byte().cpu().numpy(), label)


Head = VelocityHead | EndpointHead


def head_for(space: Space, bond_weight: float = 1.0, joint: bool = False) -> Head:
    if space.categorical:
        return EndpointHead(list(space.node_blocks), bond_weight, joint)
    if bond_weight != 1:
        raise ValueError("bond_weight needs categorical edges")
    return VelocityHead(joint)

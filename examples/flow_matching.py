"""A plain PyTorch flow-matching loop on weighted graphs, with and without a coupling.

Run it as `python examples/flow_matching.py`. The lines marked "added" are all that mongeflow needs.
"""

import torch
from torch import Tensor, nn

import mongeflow as mf  # added

NODES, BATCH = 8, 32


def mirror(values: Tensor) -> Tensor:
    """Symmetric (B,N,N,1) edges with a zero diagonal, from the upper triangle of (B,N,N) values."""
    upper = values.triu(1)
    return (upper + upper.mT)[..., None]


def two_communities(count: int) -> Tensor:
    """Graphs of two cliques, whose members are drawn at random."""
    side = torch.rand(count, NODES).argsort() < NODES // 2
    return mirror((side[:, :, None] == side[:, None, :]).float())


class Velocity(nn.Module):
    """A tiny equivariant network: an edge sees its weight, the two-step paths beside it, and the time."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(3, 32), nn.SiLU(), nn.Linear(32, 1))

    def forward(self, edges: Tensor, t: Tensor) -> Tensor:
        centred = 2 * edges[..., 0] - 1
        inputs = torch.stack([centred, centred @ centred / NODES, t[..., 0].expand_as(centred)], dim=-1)
        return mirror(self.layers(inputs)[..., 0])


def train(coupled: bool, steps: int = 300) -> float:
    """Train a model, and return its mean loss over the last 50 steps."""
    torch.manual_seed(0)
    model = Velocity()
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-2)
    losses = []
    for _ in range(steps):
        noise, data = mirror(torch.rand(BATCH, NODES, NODES)), two_communities(BATCH)
        if coupled:
            pairing = mf.couple(mf.Graphs(noise), mf.Graphs(data))  # added
            data = pairing.target.edges  # added
        t = torch.rand(BATCH, 1, 1, 1)
        loss = (model((1 - t) * noise + t * data, t) - (data - noise)).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return sum(losses[-50:]) / len(losses[-50:])


if __name__ == "__main__":
    print(f"loss with random labels: {train(coupled=False):.3f}")
    print(f"loss with gm+out:        {train(coupled=True):.3f}")

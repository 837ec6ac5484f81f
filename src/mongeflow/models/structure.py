"""Structural inputs, computed from a state that lies between noise and a categorical graph."""

import math

import torch
from torch import Tensor

from mongeflow.flow.sources import GAUSSIAN_STD
from mongeflow.models.parts import off_diagonal

# Channels that `statistics` adds to the node and to the global stream.
NODE_STATISTICS, GLOBAL_STATISTICS = 5, 5


def sharpness(time: Tensor) -> Tensor:
    """The factor that turns a state into the log-likelihood of each category, up to a constant."""
    return time / (GAUSSIAN_STD * (1 - time)).square().clamp_min(1e-3)


def edge_posterior(edges: Tensor, time: Tensor) -> Tensor:
    """(B,N,N,Ce) -> (B,N,N,Ce-1): each pair's probability of each edge type, given that pair's state alone.

    The state is (1-t) noise + t one-hot, so Bayes' rule is a softmax. The prior odds give a node two edges.
    """
    _, size, _, channels = edges.shape
    logits = (edges[..., 1:] - edges[..., :1]) * sharpness(time)[:, None, None, None]
    odds = (logits + math.log(2 / (size * (channels - 1)))).clamp_max(30).exp()
    return odds * (off_diagonal(size, odds)[..., None] / (1 + odds.sum(-1, keepdim=True)))


def random_walks(adjacency: Tensor, count: int) -> Tensor:
    """RRWP, (B,N,N) -> (B,N,N,count): powers 0 to count-1 of the row-normalised adjacency.

    A row whose weights sum to less than 1 is left as it is, so a walk from an isolated node ends.
    """
    # Dropping negligible probabilities keeps the products clear of subnormal numbers, which are slow.
    step = torch.threshold(adjacency / adjacency.sum(-1, keepdim=True).clamp_min(1), 1e-6, 0)
    powers = [torch.eye(step.shape[1], device=step.device).expand_as(step)]
    while len(powers) < count:
        powers.append(torch.threshold(powers[-1] @ step, 1e-6, 0))
    return torch.stack(powers, dim=-1)


def statistics(posterior: Tensor) -> tuple[Tensor, Tensor]:
    """Each node's degree, valence and closed walks of 3, 4 and 5 edges, (B,N,5), and their means, (B,5).

    Edge type k counts k towards the valence. Walk counts enter as log(1 + count), and all are halved.
    """
    adjacency = torch.threshold(posterior.sum(-1), 1e-6, 0)
    valence = posterior.sum(2) @ torch.arange(1.0, posterior.shape[-1] + 1, device=posterior.device)
    two = adjacency @ adjacency
    three = two @ adjacency
    walks = [(two * other).sum(-1).log1p() for other in (adjacency, two, three)]
    nodes = torch.stack([adjacency.sum(-1), valence, *walks], dim=-1) / 2
    return nodes, nodes.mean(1)


def paths(adjacency: Tensor, mask: Tensor) -> Tensor:
    """(B,N,N) -> (4,B,N,N): the weighted counts of non-backtracking walks of 2 to 5 edges. `mask` is off-diagonal.

    An edge whose ends are also joined by a walk of k edges lies on a ring of k + 1. The recurrence is that of
    the weighted Ihara zeta function. Walks that are back at their start after 2 edges are dropped at once.
    """
    square = adjacency * adjacency
    cube, returns = square * adjacency, square.sum(-1)[:, None]
    two = adjacency @ adjacency * mask
    three = two @ adjacency - adjacency * returns + cube
    four = three @ adjacency - two * returns + adjacency @ cube * mask
    five = four @ adjacency - three * returns + two @ cube - adjacency * (square * square).sum(-1)[:, None]
    return torch.stack([two, three, four, five + cube * square])

"""Muon (Jordan et al. 2024): a weight matrix steps along the orthogonal factor of its momentum."""

import re

import torch
from torch import Tensor, nn

# A quintic that pushes every singular value into about [0.7, 1.2], and how often it is applied.
QUINTIC, ITERATIONS = (3.4445, -4.775, 2.0315), 4
# Muon's rate as a multiple of AdamW's, which trains the other weights.
RATE_FACTOR = 2.5
# Thinner matrices are left to AdamW.
NARROWEST = 16


def orthogonalise(matrices: Tensor) -> Tensor:
    """(M,R,C): roughly U V' for each U S V', by Newton-Schulz iterations."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT.contiguous()).mT
    first, third, fifth = QUINTIC
    for iteration in range(ITERATIONS):
        gram = matrices @ matrices.mT
        if not iteration:
            # The Gram matrix's norm bounds the largest singular value more tightly than the matrix's own.
            inverse = torch.linalg.matrix_norm(gram.float(), keepdim=True).clamp_min(1e-20).reciprocal()
            gram, matrices = gram * inverse.to(gram.dtype), matrices * inverse.sqrt().to(gram.dtype)
        matrices = torch.baddbmm(
            matrices, torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth), matrices, beta=first
        )
    return matrices


class LayerMatrices:
    """Finds the matrices of a network's layers in a flat vector of its weights, with like ones as one batch."""

    def __init__(self, network: nn.Module) -> None:
        places: dict[tuple[str, int, int], list[int]] = {}
        offset = 0
        for name, parameter in network.named_parameters():
            within = re.search(r"layers\.\d+\.(.*)", name)
            if within and parameter.ndim == 2 and min(parameter.shape) >= NARROWEST:
                places.setdefault((within[1], parameter.shape[0], parameter.shape[1]), []).append(offset)
            offset += parameter.numel()
        self.layouts = [
            ((len(starts), rows, columns), ((starts[-1] - starts[0]) // max(1, len(starts) - 1), columns, 1), starts[0])
            for (_, rows, columns), starts in places.items()
        ]

    def __call__(self, vector: Tensor) -> list[Tensor]:
        """Views (layers, rows, columns) of `vector`."""
        return [vector.as_strided(*layout) for layout in self.layouts]

"""Pieces that both networks use."""

from typing import Any

import torch
from torch import Tensor, nn


class _Rectify(torch.autograd.Function):
    """ReLU with an arithmetic gradient.

    For the built-in one, torch.compile stores a boolean mask, and its CPU code writes and reads such masks
    one element at a time, which takes a fifth of a training step.
    """

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        rectified = values.relu()
        context.save_for_backward(rectified)
        return rectified

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return gradient * context.saved_tensors[0].sign()


def rectify(values: Tensor) -> Tensor:
    return _Rectify.apply(values) if torch.compiler.is_compiling() else values.relu()


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def off_diagonal(size: int, like: Tensor) -> Tensor:
    """(N,N): 0 on the diagonal and 1 elsewhere, in the precision and on the device of `like`."""
    return 1 - torch.eye(size, dtype=like.dtype, device=like.device)

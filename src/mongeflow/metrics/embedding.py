"""ChemNet's embedding of SMILES (Preuer et al. 2018), with the weights and the encoder of `fcd_torch`.

ChemNet pads each string to 350 symbols, and two strided convolutions turn those into 88 steps. A small LSTM
reads the steps backwards, and a large one reads its output forwards. A molecule fills about a dozen steps.
The convolutions have no bias, so the other steps are zeros, and the small LSTM meets them first: all its
output on them is the same for every molecule. Only the large LSTM's recurrence has to run there for each
one. Nothing is approximated.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from mongeflow.datasets.extras import needs_extra

with needs_extra("chem"):
    from fcd_torch import FCD
    from fcd_torch.utils import get_one_hot

WIDTH = 512
STEPS = 88
BATCH = 128
PADDING_CHUNK = 16


def embed(smiles: Sequence[str]) -> np.ndarray:
    """(n,512) float32: the embedding of each non-empty string, exactly as it is written."""
    embedded = np.empty((len(smiles), WIDTH), dtype=np.float32)
    by_length = np.argsort([len(text) for text in smiles], kind="stable")
    for start in range(0, len(smiles), BATCH):
        rows = by_length[start : start + BATCH]
        embedded[rows] = _embed_batch([smiles[row] for row in rows]).numpy()
    return embedded


@cache
def _network() -> tuple[nn.Module, nn.LSTM, nn.LSTM]:
    """The convolutions and the two LSTMs. Building them leaves the caller's random stream alone."""
    with torch.random.fork_rng(devices=[]):
        model = FCD().model
    small, large = (layer for layer in model if isinstance(layer, nn.LSTM))
    return model[:6], small, large


@torch.inference_mode()
def _embed_batch(smiles: list[str]) -> Tensor:
    convolutions, small, large = _network()
    # Step j sees the symbols 4j - 3 to 4j + 6, and 4 * steps - 2 symbols are padded in the same way as 350.
    steps = min((max(map(len, smiles)) + 3) // 4 + 1, STEPS)
    one_hot = np.stack([get_one_hot(text, 4 * steps - 2) for text in smiles])
    features = convolutions(torch.from_numpy(one_hot / one_hot.shape[2]).float().mT).mT
    if steps == STEPS:
        return large(small(features.flip(1))[0].flip(1))[0][:, -1]

    padding, start = small(torch.zeros(1, STEPS - steps, small.input_size))
    read, _ = small(features.flip(1), tuple(part.repeat(1, len(smiles), 1) for part in start))
    _, state = large(read.flip(1))
    from_input, *recurrent = large.parameters()
    # The padding's share of the gates is computed once, and a one-hot input picks each step's column.
    for chunk in padding[0].flip(0).split(PADDING_CHUNK):
        weights = [from_input @ chunk.T, *recurrent]
        picks = torch.eye(len(chunk))[:, None].repeat(1, len(smiles), 1)
        _, *state = torch.lstm(
            picks, state, weights, True, 1, dropout=0.0, train=False, bidirectional=False, batch_first=False
        )
    return state[0][0]

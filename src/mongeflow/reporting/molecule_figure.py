"""Grids of sampled molecules."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from rdkit import Chem
from rdkit.Chem import Draw

from mongeflow.reporting.style import WIDTH, page


def molecule_grid(samples: Mapping[str, Sequence[str | None]], title: str, columns: int) -> Figure:
    """A row for each coupling, of valid samples drawn at random and shown with all their fragments."""
    figure = page(0.3 + len(samples) * 0.76 * WIDTH / columns)
    grid = figure.subplots(len(samples), columns, squeeze=False)
    options = Draw.MolDrawOptions()
    options.bondLineWidth, options.minFontSize, options.maxFontSize = 3, 20, 36
    for row, (coupling, smiles) in zip(grid, samples.items(), strict=True):
        valid = np.random.default_rng(0).permutation([text for text in smiles if text]).tolist()
        for axes, text in zip(row, valid, strict=False):
            axes.imshow(np.asarray(Draw.MolToImage(Chem.MolFromSmiles(text), (480, 384), options=options)))
        for axes in row:
            axes.set(xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(f"{coupling}\n{len(valid) / len(smiles):.0%} valid")
    figure.suptitle(title, fontsize=9)
    return figure

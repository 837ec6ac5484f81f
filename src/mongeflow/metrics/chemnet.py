"""The ChemNet statistics of a set of molecules, which can be stored so that a reference is embedded once."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from mongeflow.files import atomic, require_version
from mongeflow.metrics.embedding import embed
from mongeflow.metrics.fragments import largest_fragments
from mongeflow.metrics.frechet import Gaussian

FORMAT_VERSION = 1


class ChemNetStatistics(Gaussian):
    """The mean and covariance of ChemNet embeddings. `distance` between two of them is the FCD."""

    @classmethod
    def of(cls, smiles: Iterable[str]) -> Self:
        """The statistics of the distinct, stereo-free largest fragments of valid molecules."""
        distinct = set()
        for row, fragment in enumerate(largest_fragments(smiles)):
            if fragment is None:
                raise ValueError(f"row {row} of the reference molecules is not a valid SMILES string")
            distinct.add(fragment.smiles)
        if len(distinct) < 2:
            raise ValueError(f"ChemNet statistics need at least 2 distinct molecules, not {len(distinct)}")
        return cls.fit(embed(sorted(distinct)))

    def save(self, path: Path) -> None:
        """Write a `.npz` file."""
        with atomic(path) as partial, partial.open("wb") as handle:
            np.savez(handle, version=FORMAT_VERSION, mean=self.mean, covariance=self.covariance, count=self.count)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with Path(path).open("rb") as handle, np.lib.npyio.NpzFile(handle, allow_pickle=False) as arrays:
                require_version(path, arrays["version"], FORMAT_VERSION)
                return cls(arrays["mean"], arrays["covariance"], int(arrays["count"]))
        except (BadZipFile, KeyError) as error:
            raise ValueError(f"{path} is not a complete file of ChemNet statistics: {error}") from error

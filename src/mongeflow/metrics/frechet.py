"""The Frechet distance between two Gaussians, and its sampling error."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Gaussian:
    """The `mean` (D,) and unbiased `covariance` (D,D) of `count` points."""

    mean: np.ndarray
    covariance: np.ndarray
    count: int

    @classmethod
    def fit(cls, points: np.ndarray) -> Self:
        """The moments of `points` (n,D), n >= 2."""
        return cls(points.mean(0, dtype=np.float64), np.cov(points, rowvar=False), len(points))

    def distance(self, other: "Gaussian") -> float:
        """The squared Frechet distance, |m - m'|^2 + tr(C + C' - 2 (C C')^(1/2))."""
        return self._compare(other)[0]

    def distance_with_error(self, points: np.ndarray) -> tuple[float, float]:
        """The distance to the Gaussian of `points` (n,D), and its standard error over draws of the points.

        The error is that of the linearised distance (the delta method), with this Gaussian held fixed. A
        centred point x has the influence 2 (m' - m).x + x.(I - T) x, where T is the linear map that carries
        the points' covariance to this one.
        """
        other = Gaussian.fit(points)
        distance, root_of_map = self._compare(other)
        centred = points - other.mean
        influence = 2 * centred @ (other.mean - self.mean)
        influence += np.square(centred).sum(1) - np.square(centred @ root_of_map).sum(1)
        return distance, float(influence.std(ddof=1) / np.sqrt(len(points)))

    @cached_property
    def _factor(self) -> np.ndarray:
        """F with F F^T = C."""
        values, vectors = _spectrum(self.covariance)
        return vectors * np.sqrt(values)

    def _compare(self, other: "Gaussian") -> tuple[float, np.ndarray]:
        """The distance, and R with R R^T = T. The symmetric F^T C' F has the eigenvalues of C C'."""
        values, vectors = _spectrum(self._factor.T @ other.covariance @ self._factor)
        spread = np.trace(self.covariance) + np.trace(other.covariance) - 2 * np.sqrt(values).sum()
        distance = np.square(self.mean - other.mean).sum() + spread
        return max(float(distance), 0.0), self._factor @ vectors / values**0.25


def _spectrum(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenpairs of a positive semidefinite matrix, without those that are zero up to rounding."""
    values, vectors = np.linalg.eigh(matrix)
    keep = values > np.finfo(np.float64).eps * values.max(initial=0)
    return values[keep], vectors[:, keep]

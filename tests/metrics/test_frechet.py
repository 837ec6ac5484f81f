import numpy as np
import ot
import pytest

from mongeflow.metrics.frechet import Gaussian


def cloud(seed, count, width=8):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((count, width)) @ rng.standard_normal((width, width)) + rng.random(width)


@pytest.mark.parametrize("seed", range(3))
def test_distance_agrees_with_pot(seed):
    a, b = Gaussian.fit(cloud(seed, 50)), Gaussian.fit(cloud(seed + 10, 70))
    expected = ot.gaussian.bures_wasserstein_distance(a.mean, b.mean, a.covariance, b.covariance) ** 2
    assert a.distance(b) == pytest.approx(expected)
    assert b.distance(a) == pytest.approx(expected)


@pytest.mark.parametrize("counts", [(2, 2), (5, 100), (100, 5)])
def test_singular_covariances_agree_with_the_nuclear_norm(counts):
    x, y = cloud(0, counts[0], 40), cloud(1, counts[1], 40)
    a, b = ((points - points.mean(0)) / np.sqrt(len(points) - 1) for points in (x, y))
    spread = (a**2).sum() + (b**2).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")
    expected = ((x.mean(0) - y.mean(0)) ** 2).sum() + spread
    assert Gaussian.fit(x).distance(Gaussian.fit(y)) == pytest.approx(expected, rel=1e-6)
    assert Gaussian.fit(x).distance(Gaussian.fit(x)) == pytest.approx(0, abs=1e-6)


def test_identical_points_have_no_spread():
    reference = Gaussian.fit(cloud(0, 30))
    expected = (reference.mean**2).sum() + np.trace(reference.covariance)
    assert reference.distance_with_error(np.zeros((4, 8))) == pytest.approx((expected, 0))


@pytest.mark.parametrize(("shift", "scale"), [(2.0, 1.0), (0.0, 1.5), (0.3, 0.6)])
def test_standard_error_matches_repeated_draws(shift, scale):
    points = cloud(0, 121_000) ** 2 / 8
    reference = Gaussian.fit(points[:1000])
    draws = (points[1000:] - reference.mean) * scale + reference.mean + shift
    distances, errors = np.transpose([reference.distance_with_error(x) for x in np.split(draws, 300)])
    assert errors.mean() == pytest.approx(distances.std(ddof=1), rel=0.2)

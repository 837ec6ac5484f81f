"""Other people's data: containers, precisions, padding and packed tensors, and input that is refused."""

import numpy as np
import pytest
import torch
from alignment.oracles import brute_force, costs, is_permutation, one_hot_graphs, random_pair, shuffled

import mongeflow as mf
from mongeflow.alignment import MAX_SIZE, METHODS
from mongeflow.coupling import COUPLINGS

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def converted(graphs, convert):
    return mf.Graphs(convert(graphs.edges), convert(graphs.nodes))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_tensors_come_back_as_they_came(device, dtype):
    def tensor(values):
        return torch.tensor(values, dtype=dtype, device=device, requires_grad=True)

    source, target = (converted(graphs, tensor) for graphs in random_pair(0, 5, 6))
    found = mf.couple(source, target, labels=torch.zeros(5, device=device))
    assert found.target.edges.dtype == found.target.nodes.dtype == dtype
    assert found.index.dtype == found.permutation.dtype == torch.int64
    assert found.cost.dtype == torch.promote_types(dtype, torch.float32)
    assert {x.device.type for x in (found.target.edges, found.index, found.permutation, found.cost)} == {device}
    assert torch.equal(found.target.nodes, target.nodes[found.index[:, None], found.permutation])
    arrays = (converted(graphs, lambda x: x.detach().double().cpu().numpy()) for graphs in (source, found.target))
    np.testing.assert_allclose(found.cost.cpu(), costs(*arrays), rtol=1e-6)


def read_only(values):
    return np.broadcast_to(values, values.shape)


@pytest.mark.parametrize("form", [np.asfortranarray, read_only, np.float16, np.longdouble, np.bool_, np.int64, ">f4"])
def test_arrays_of_any_type_and_layout(form):
    rng = np.random.default_rng(0)
    pair = one_hot_graphs(rng, 4, 6), one_hot_graphs(rng, 4, 6)
    source, target = (converted(g, form if callable(form) else lambda x: x.astype(form)) for g in pair)
    found = mf.couple(source, target, "exact")
    assert found.target.edges.dtype == target.edges.dtype
    np.testing.assert_allclose(found.cost, [brute_force(pair[0], b, pair[1], b) for b in range(4)], rtol=1e-6)


def padded(graphs, mask):
    """`graphs` with NaN wherever `mask` is false."""
    edges = np.where((mask[:, :, None] & mask[:, None, :])[..., None], graphs.edges, np.nan)
    return mf.Graphs(edges, np.where(mask[..., None], graphs.nodes, np.nan), mask)


def unpadded(graphs, b):
    real = graphs.mask[b]
    return mf.Graphs(graphs.edges[b][real][:, real][None], graphs.nodes[b][real][None])


@pytest.mark.parametrize("name", COUPLINGS)
@pytest.mark.parametrize("scattered", [False, True])
def test_padding_is_ignored(name, scattered):
    rng, sizes = np.random.default_rng(0), np.array([6, 3, 6, 0, 3, 1, 6, 3])
    mask = np.arange(20) < sizes[:, None]
    source, target = (padded(graphs, mask) for graphs in random_pair(0, 8, 20))
    if scattered:
        source, target = shuffled(source, rng), shuffled(target, rng)
    found = mf.couple(source, target, name, seed=0)
    assert is_permutation(found.permutation)
    np.testing.assert_array_equal(found.target.mask, source.mask)
    assert found.cost[3] == 0
    for b in np.flatnonzero(sizes):
        assert found.cost[b] == pytest.approx(costs(unpadded(source, b), unpadded(found.target, b))[0])
        if COUPLINGS[name].inner not in ("random", "best_of", "dfs"):
            alone = mf.align(unpadded(source, b), unpadded(target, found.index[b]), COUPLINGS[name].inner)
            assert found.cost[b] == pytest.approx(alone.cost[0])


@pytest.mark.parametrize("method", ["gm", "gw"])
def test_a_pair_does_not_depend_on_the_rest_of_its_batch(method):
    sizes = np.array([40, 7, 33, 16, 40, 17])
    source, target = (padded(g, np.arange(40) < sizes[:, None]) for g in random_pair(1, 6, 40))
    together = mf.align(source, target, method).permutation
    for b, size in enumerate(sizes):
        alone = mf.align(unpadded(source, b), unpadded(target, b), method).permutation[0]
        np.testing.assert_array_equal(together[b], [*alone, *range(size, 40)])


def test_self_loops_count_in_the_cost():
    rng, loops = np.random.default_rng(0), 5 * np.eye(5)[:, :, None]
    source, target = (mf.Graphs(g.edges + loops * rng.normal(size=g.edges.shape)) for g in random_pair(0, 6, 5))
    best = [brute_force(source, b, target, b) for b in range(6)]
    for method in ("exact", "gm"):
        np.testing.assert_allclose(mf.align(source, target, method, effort=200).cost, best)


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_packed_tensors(convert):
    graphs = converted(random_pair(0, 2, 4)[0], convert)
    packed = graphs.to_packed()
    assert packed.shape == (2, 4, 4, 5)
    assert (packed[1, 2, 2, 2:] == graphs.nodes[1, 2]).all()
    back = mf.Graphs.from_packed(packed, edge_channels=2)
    assert (back.edges == graphs.edges).all()
    assert (back.nodes == graphs.nodes).all()
    assert mf.Graphs.from_packed(graphs.edges, edge_channels=2).nodes is None
    with pytest.raises(ValueError, match="not zero off the diagonal"):
        mf.Graphs.from_packed(packed, edge_channels=1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [0, 1e-320, 1e-170, 1e99])
def test_extreme_magnitudes_still_give_a_permutation(method, scale):
    found = mf.align(*(converted(g, lambda x: scale * x) for g in random_pair(0, 3, 6)), method)
    assert is_permutation(found.permutation)
    assert np.isfinite(found.cost).all()


@pytest.mark.parametrize("method", ["gm", "gw"])
def test_the_size_limit(method):
    graphs = random_pair(0, 1, MAX_SIZE, 1, 1, dtype=np.float32)[0]
    assert mf.align(graphs, shuffled(graphs, np.random.default_rng(0)), method, effort=2).cost == 0
    beyond = mf.Graphs(np.broadcast_to(0.0, (1000, MAX_SIZE + 1, MAX_SIZE + 1, 1)))
    with pytest.raises(ValueError, match=f"handles 1 to {MAX_SIZE}"):
        mf.align(beyond, beyond, method)


@pytest.mark.parametrize(
    ("part", "value", "message"),
    [
        ("edges", np.nan, "target edges contain NaN.* graph 2"),
        ("edges", -np.inf, "target edges contain NaN, infinity"),
        ("nodes", np.inf, "target nodes contain NaN, infinity"),
        ("nodes", 1e200, "beyond 1e\\+100"),
        ("edges", 7, "target edges are not symmetric.* graph 2"),
    ],
)
def test_bad_values_are_named(part, value, message):
    source, target = random_pair(0, 4, 5)
    getattr(target, part)[2, 3, 1] = value
    for call in (mf.align, mf.couple, mf.gw_value, mf.flb_value, mf.gw_matrix):
        with pytest.raises(ValueError, match=message):
            call(source, target)


GOOD = random_pair(0, 4, 5)[0]
ALL = np.ones((4, 5), bool)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mf.Graphs(GOOD.edges[..., 0]), r"edges\[..., None\]"),
        (lambda: mf.Graphs(GOOD.edges.tolist()), "NumPy array or a PyTorch tensor"),
        (lambda: mf.Graphs(GOOD.edges, GOOD.nodes[:, :4]), "nodes must have shape"),
        (lambda: mf.Graphs(GOOD.edges, mask=ALL[:3]), "mask must have shape"),
        (lambda: GOOD.relabel(np.zeros((4, 5), int)), "once each"),
        (lambda: GOOD.relabel(np.arange(5)), "permutation must have shape"),
        (lambda: mf.align(GOOD.edges, GOOD), "source must be a mongeflow.Graphs"),
        (lambda: mf.align(GOOD, GOOD.take(slice(3))), "batch size: 4 and 3"),
        (lambda: mf.align(GOOD, random_pair(0, 4, 6)[0]), "5 and 6 nodes"),
        (lambda: mf.align(GOOD, random_pair(0, 4, 5, 1)[0]), "2 and 1 edge channels"),
        (lambda: mf.align(GOOD, mf.Graphs(GOOD.edges)), "3 and 0 node channels"),
        (lambda: mf.align(GOOD, mf.Graphs(GOOD.edges * 1j, GOOD.nodes)), "real numbers"),
        (lambda: mf.align(GOOD, mf.Graphs(GOOD.edges, GOOD.nodes, ~ALL)), "5 source nodes and 0 target"),
        (lambda: mf.align(GOOD, mf.Graphs(GOOD.edges, GOOD.nodes, ALL / 2)), "only true and false"),
        (lambda: mf.align(GOOD, GOOD, "gw+out"), "unknown method 'gw\\+out': choose from"),
        (lambda: mf.align(GOOD, GOOD, effort=0), "effort must be an integer"),
        (lambda: mf.align(GOOD, GOOD, effort=2.5), "effort must be an integer"),
        (lambda: mf.align(GOOD, GOOD, threads=0), "threads must be an integer"),
        (lambda: mf.align(GOOD, GOOD, seed="1"), "seed"),
        (lambda: mf.align(GOOD, GOOD, "flb", no_edge_channel=2), "no_edge_channel must be .* 0 to 1"),
        (lambda: mf.align(GOOD, GOOD, weights=(1, 1)), "mongeflow.Weights"),
        (lambda: mf.align(*random_pair(0, 1, 11), "exact"), "at most 10 nodes"),
        (lambda: mf.couple(GOOD, GOOD, "gm+in"), "unknown coupling"),
        (lambda: mf.couple(GOOD, GOOD, pool=0), "pool must be an integer"),
        (lambda: mf.couple(*random_pair(0, 5000, 2), pool=5000), "at most 4096 graphs"),
        (lambda: mf.couple(GOOD, GOOD, labels=[0, 1]), "labels must have shape"),
        (lambda: mf.couple(GOOD, GOOD, labels=[0, 1, np.nan, 1]), "labels contain NaN"),
        (lambda: mf.gw_matrix(padded(GOOD, np.tri(4, 5, dtype=bool))), "one node count"),
        (lambda: mf.Weights(edge=-1), "edge weight"),
        (lambda: mf.Weights(node=np.nan), "node weight"),
        (lambda: mf.Weights(0, 0), "both be 0"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()

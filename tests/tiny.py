"""Small data sets and networks for the tests of training and sampling."""

import numpy as np
import torch

from mongeflow import Graphs
from mongeflow.datasets.molecules import encode
from mongeflow.datasets.public import QM9_ELEMENTS
from mongeflow.datasets.synthetic import sbm
from mongeflow.flow.paths import to_device
from mongeflow.flow.sources import draw_source
from mongeflow.models.build import build
from mongeflow.settings import Model, Recipe, Runtime

CPU = torch.device("cpu")
EAGER = Runtime(device="cpu", precision="float32", compile="never")
SMALL = {"widths": (16, 8, 16), "feed_forward": (16, 8, 16), "layers": 2, "heads": 2, "time_embedding": 8}
CATFLOW = {"rrwp": 4, "structural_statistics": True, "self_conditioning": True}
BELIEF = {"network": "belief", "widths": (16, 8), "feed_forward": (32, 8), "heads": 2, "walks": True}
SMILES = ["C", "O", "CO", "C#N", "CCO", "CC=O", "C1CC1", "CC(N)=O", "C[NH3+]", "OC1CC1", "FC(F)F", "C1CCOC1"]


def molecules():
    return encode(SMILES, QM9_ELEMENTS).graphs


def blocks(labelled=False):
    return sbm(8, np.random.default_rng(0), labelled=labelled)


def recipe(model=None, training=None, **others):
    return Recipe(model=SMALL | (model or {}), training={"epochs": 4, "batch": 4} | (training or {}), **others)


def random_network(space, **settings):
    """A network with every weight random: a fresh one's layers are the identity."""
    torch.manual_seed(0)
    network = build(space, Model(**SMALL | settings))
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return network


def noise(space, count, size, seed=0):
    return to_device(draw_source("gaussian", space, count, size, np.random.default_rng(seed)), CPU)


def relabelled(graphs, order):
    return Graphs(graphs.edges[:, order][:, :, order], graphs.nodes[:, order])


def assert_close(first, second, tolerance=1e-4):
    torch.testing.assert_close(first.edges, second.edges, atol=tolerance, rtol=tolerance)
    torch.testing.assert_close(first.nodes, second.nodes, atol=tolerance, rtol=tolerance)


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.network.parameters())

"""The networks, by name."""

from mongeflow.datasets.graphset import Space
from mongeflow.models.belief_network import BeliefNetwork
from mongeflow.models.network import Network
from mongeflow.models.xey_network import XEyNetwork
from mongeflow.settings import Model


def build(space: Space, settings: Model) -> Network:
    """A new network, with weights from PyTorch's global random stream."""
    return XEyNetwork(space, settings) if settings.network == "xey" else BeliefNetwork(space, settings)

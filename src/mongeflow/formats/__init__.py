"""Users' graphs and molecules: reading them from files and lists, and writing samples. Nothing here needs PyTorch."""

from mongeflow.formats.dataset import Dataset, read, to_networkx, to_smiles
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.report import Report

__all__ = ["Dataset", "ReadOptions", "Report", "read", "to_networkx", "to_smiles"]

"""A grid of samples as a PNG picture."""

import io
import math
from collections.abc import Sequence

import networkx as nx
import numpy as np

from mongeflow.datasets.extras import needs_extra
from mongeflow.formats.entries import Columns, EdgeList, Entry
from mongeflow.progress import LOG

with needs_extra("pictures"):
    from PIL import Image, ImageDraw

MOST_SHOWN = 64
CELL = 256
# Graphs are drawn this many times too large, and shrunk, which smooths their lines.
OVERSAMPLING = 3
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#777777")

Colour = str | tuple[int, ...]


def picture_grid(entries: Sequence[Entry]) -> bytes:
    """The first samples as they come, invalid ones too, each with its number and its class."""
    if len(entries) > MOST_SHOWN:
        LOG.warning("the picture shows the first %d of the %s samples", MOST_SHOWN, f"{len(entries):,}")
    shown = entries[:MOST_SHOWN]
    if isinstance(shown[0].item, str):
        cells = [_molecule(entry.item) for entry in shown]
    else:
        nodes = _colours([entry.item.nodes for entry in shown])
        edges = _colours([entry.item.edges for entry in shown])
        cells = list(map(_graph, (entry.item for entry in shown), nodes, edges))
    columns = math.ceil(math.sqrt(len(shown)))
    grid = Image.new("RGB", (columns * CELL, math.ceil(len(shown) / columns) * CELL), "white")
    for number, (entry, cell) in enumerate(zip(shown, cells, strict=True)):
        caption = filter(None, [str(entry.place), entry.label, None if entry.item else "invalid"])
        ImageDraw.Draw(cell).text((6, 4), " ".join(" | ".join(caption).split()), "#555555", font_size=13)
        grid.paste(cell, (number % columns * CELL, number // columns * CELL))
    content = io.BytesIO()
    grid.save(content, "PNG")
    return content.getvalue()


def _molecule(smiles: str) -> Image.Image:
    with needs_extra("chem"):
        from rdkit import Chem
        from rdkit.Chem import Draw
    molecule = Chem.MolFromSmiles(smiles) if smiles else None
    return Image.new("RGB", (CELL, CELL), "white") if molecule is None else Draw.MolToImage(molecule, (CELL, CELL))


def _colours(graphs: Sequence[Columns]) -> list[list[Colour]]:
    """For each graph the colours of its first attribute, if any: a hue for a category, a grey for a number."""
    if not graphs[0]:
        return [[] for _ in graphs]
    columns = [next(iter(columns.values())) for columns in graphs]
    values = np.concatenate(columns)
    if values.dtype == object or not len(values):
        order = sorted(set(values.tolist()), key=str)
        return [[COLOURS[order.index(value) % len(COLOURS)] for value in column] for column in columns]
    shares = ((column - values.min()) / (np.ptp(values) or 1) for column in columns)
    return [[(round(225 * (1 - share)),) * 3 for share in part.tolist()] for part in shares]


def _graph(item: EdgeList, node_colours: list[Colour], edge_colours: list[Colour]) -> Image.Image:
    graph = nx.empty_graph(item.size)
    graph.add_edges_from(pairs := item.pairs.tolist())
    layout = nx.kamada_kawai_layout(graph) if pairs and nx.is_connected(graph) else nx.spring_layout(graph, seed=0)
    side = CELL * OVERSAMPLING
    points = [tuple((side * (0.5 + 0.4 * layout[node])).tolist()) for node in graph]
    image = Image.new("RGB", (side, side), "white")
    canvas, radius = ImageDraw.Draw(image), side / (40 + item.size / 2)
    for (first, second), colour in zip(pairs, edge_colours or ["#777777"] * len(pairs), strict=True):
        canvas.line([points[first], points[second]], colour, 4)
    for (x, y), colour in zip(points, node_colours or [COLOURS[0]] * item.size, strict=True):
        canvas.ellipse([x - radius, y - radius, x + radius, y + radius], colour, "black", 2)
    return image.reduce(OVERSAMPLING)

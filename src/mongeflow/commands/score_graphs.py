"""The evaluation of graphs, in the feature space of the real data."""

import math
from collections import Counter

from mongeflow.commands.floors import Real, beside_floor, capped
from mongeflow.commands.scores import Evaluation, Scores
from mongeflow.datasets.schema import EDGE_VALUES, Schema
from mongeflow.formats.entries import Entry, vector_of
from mongeflow.formats.features import Mismatch, encode_graphs
from mongeflow.formats.inference import infer_schema
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.report import Report
from mongeflow.metrics.graphs import MOST_GRAPHS, affordable_for_nna, graph_scores
from mongeflow.metrics.isomorphism import diversity
from mongeflow.progress import LOG


def evaluate_graphs(samples: list[Entry], real: Real, options: ReadOptions, notes: list[str]) -> Evaluation:
    """Classes are pooled. Uniqueness and novelty are only for graphs without continuous features."""
    real = capped(real, MOST_GRAPHS, notes)
    if len(samples) > MOST_GRAPHS:
        notes.append(f"a random {MOST_GRAPHS:,} of the {len(samples):,} samples are scored")
        samples = samples[:MOST_GRAPHS]
    schema = _shared_schema(samples, real.reference + real.held_out + real.train, options, notes)
    known = encode_graphs(real.train, schema)
    sizes = {entry.item.size for entry in samples + real.reference}
    nna_graphs = affordable_for_nna(sizes)
    if not nna_graphs:
        cause = "one node count" if len(sizes) > 1 else "smaller graphs"
        notes.append(f"FGW-NNA needs {cause}")
    elif nna_graphs < min(len(samples), len(real.reference)):
        notes.append(f"FGW-NNA is from a random {nna_graphs} graphs of each side")

    def score(items: list[Entry], against: list[Entry]) -> Scores:
        LOG.info("scoring %s graphs against %s", f"{len(items):,}", f"{len(against):,}")
        graphs = encode_graphs(items, schema)
        scores = graph_scores(encode_graphs(against, schema), graphs, nna_graphs=nna_graphs)
        if math.isnan(scores["connected"]):
            raise ValueError("the samples have values that are not finite")
        return scores | (diversity(graphs, known) if schema.space.categorical else {})

    apart = Real(real.reference, real.held_out, _without_copies(real, notes))
    trained = bool(real.train) if schema.space.categorical else None
    return beside_floor(samples, apart, trained, score, notes)


def _shared_schema(samples: list[Entry], real: list[Entry], options: ReadOptions, notes: list[str]) -> Schema:
    """The real data's schema, or one without features if the samples do not fit it."""
    schema = infer_schema(real, options, Report("the real data", "graph"))
    try:
        encode_graphs(samples, schema)
    except Mismatch as error:
        if schema.complete:
            raise ValueError(f"the reference is complete graphs with weights, but in the samples {error}") from error
        notes.append(f"only the structure is scored, because in the samples {error}")
        return Schema()
    if schema.complete:
        notes.append(f"the graphs are complete, so MMD sees the edges in the upper half of {schema.edges[0]}")
    elif EDGE_VALUES not in {vector_of(feature.name) for feature in schema.edges} and any(
        (entry.item.edges[EDGE_VALUES] != 1).any() for entry in samples if EDGE_VALUES in entry.item.edges
    ):
        notes.append("the samples have weights and the reference has none: every weight but 0 counts as an edge")
    return schema


def _without_copies(real: Real, notes: list[str]) -> list[Entry]:
    """The training graphs, less one identical graph for each of the reference's, unless a split keeps them apart."""
    if all(entry.split for entry in real.reference + real.train):
        return real.train

    def key(entry: Entry) -> tuple[object, ...]:
        columns = (*entry.item.nodes.values(), *entry.item.edges.values())
        return entry.item.size, entry.item.pairs.tobytes(), *(tuple(column.tolist()) for column in columns)

    copies, kept = Counter(map(key, real.reference)), []
    for entry in real.train:
        if copies[found := key(entry)]:
            copies[found] -= 1
        else:
            kept.append(entry)
    if len(kept) < len(real.train):
        notes.append(f"{len(real.train) - len(kept):,} training graphs are also in the reference")
    return kept

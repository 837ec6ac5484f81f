"""Figures."""

CONTROLLED_FIGURES = {
    "ring_interpolation": runs("rings", "trace.npz", seeds=1),
    "metric_against_steps": cells("sbm", "molecules"),
    "qm9_samples": runs("qm9", "samples", seeds=1),
    "zinc_samples": runs("zinc", "samples", seeds=1),
    "training_curves": [path for name in ("rings", "sbm", "qm9", "zinc") for path in runs(name, "model")],
    "timing_breakdown": cells("timing"),
    "saving_against_time": cells("aligners"),
}
FIGURES = CONTROLLED_FIGURES | {"few_step": cells("few_step")}


rule figure:
    input:
        lambda wildcards: FIGURES[wildcards.name],
    output:
        report(FIGURE[0], caption="../report/figure.rst", category="Figures", labels={"figure": "{name}"}),
        FIGURE[1],
    log:
        log_file("figure.{name}"),
    wildcard_constraints:
        name="|".join(FIGURES),
    params:
        job=lambda wildcards: job("figure", name=wildcards.name),
    shell:
        JOB

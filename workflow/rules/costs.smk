"""Timings. Each of these jobs claims every core, so that no other job disturbs it, and uses one."""

COSTS = SETTINGS.costs
TIMED = ["sbm", "qm9", "zinc"]
MEASURED = f"{RESULTS}/costs/{{stage}}.csv"
ONE_THREAD = "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 "


def timed_recipe(name):
    training = EXPERIMENTS[name].training.model_copy(update={"batch": COSTS.batches[name]})
    return {"dataset": name, "recipe": recipe(name, training=training)}


# The bounds need the SBM's classes, to pair graphs of one block count.
BOUNDED = {"sbm": "sbm_conditional", "qm9": "qm9", "zinc": "zinc"}
MEASUREMENTS = {
    "bounds": dict(datasets=list(BOUNDED), pairs=COSTS.pairs),
    "steps": dict(
        entries=list(map(timed_recipe, TIMED)),
        couplings=list(dict.fromkeys(EXPERIMENTS["sbm"].couplings + EXPERIMENTS["sbm"].extra_couplings)),
        runtime=SETTINGS.runtime,
    ),
    "aligners": dict(
        sources=[(name, EXPERIMENTS[name].model.source) for name in TIMED],
        **COSTS.model_dump(include={"pairs", "gm_efforts", "reference_effort"}),
    ),
}


rule measure:
    input:
        lambda wildcards: expand(DATA, dataset=BOUNDED.values() if wildcards.stage == "bounds" else TIMED),
        KERNELS,
    output:
        MEASURED,
    log:
        log_file("measure.{stage}"),
    wildcard_constraints:
        stage="|".join(MEASUREMENTS),
    threads: lambda wildcards: workflow.resource_settings.cores or 1
    params:
        job=lambda w: job(f"measure_{w.stage}", repeats=COSTS.repeats, **MEASUREMENTS[w.stage]),
    shell:
        ONE_THREAD + JOB


rule estimate:
    """Print this scale's time and memory on this machine, from a few timed steps."""
    log:
        log_file("estimate"),
    params:
        job=job("estimate", config=SETTINGS),
    threads: lambda wildcards: workflow.resource_settings.cores or 1
    shell:
        ONE_THREAD + JOB

"""Tables. The first input of each is what it is set beside."""

from mongeflow.reporting.labels import ABLATION_ROWS, LEVERS

PAPER = f"{workflow.basedir}/results/paper.csv"


def scores(*names, extra=False):
    return [path for name in names for path in runs(name, "scores.csv", extra=extra, real=True)]


def costed_scores(*names):
    """Each run's model and then its scores, and for each data set the real data's scores."""
    paths, datasets = [], set()
    for name in names:
        for path in runs(name, "scores.csv", real=dataset_of(name) not in datasets):
            model = path.replace(f"/{name}/", f"/{trainer_of(name)}/").replace("scores.csv", "model")
            paths += [path] if f"/{name}/{REAL}/" in path else [model, path]
        datasets.add(dataset_of(name))
    return paths


def cells(*names):
    return expand(TABLE[0], name=names)


CONTROLLED_TABLES = {
    "sbm": [PAPER, *scores("sbm")],
    "sbm_conditional": [PAPER, *scores("sbm_conditional")],
    "molecules": [PAPER, *scores("qm9", "zinc")],
    "bound_tightness": [PAPER, MEASURED.format(stage="bounds")],
    "timing": [PAPER, MEASURED.format(stage="steps")],
    "aligners": [PAPER, MEASURED.format(stage="aligners")],
    "claims": cells("bound_tightness", "sbm", "sbm_conditional", "molecules"),
}
FEW_STEP_TABLES = {
    "few_step": [PAPER, *costed_scores("qm9_few_step", "zinc_few_step", "sbm_few_step")],
    "few_step_ablation": [PAPER, *costed_scores(*LEVERS)],
}
OWN_TABLES = {name: [PAPER, *scores(name)] for name in OWN}
TABLES = CONTROLLED_TABLES | FEW_STEP_TABLES | OWN_TABLES | {
    "extra_couplings": [PAPER, *scores("sbm", "qm9", "zinc", extra=True)],
    "long_budget": [PAPER, *scores("qm9_long", "zinc_long")],
    "ablation": [PAPER, *(p for n in ABLATION_ROWS for p in runs(n, "scores.csv"))],
}


rule table:
    input:
        lambda wildcards: TABLES[wildcards.name],
    output:
        report(TABLE[0], caption="../report/table.rst", category="Data of the tables", labels={"table": "{name}"}),
        *TABLE[1:],
        report(TABLE[0].replace(".csv", ".html"), caption="../report/table.rst", category="Tables", labels={"table": "{name}"}),
    log:
        log_file("table.{name}"),
    wildcard_constraints:
        name="|".join(TABLES),
    params:
        job=lambda wildcards: job("table", name=wildcards.name, scale=SETTINGS.scale),
    shell:
        JOB

"""Tables. The first input of each is what it is set beside."""

from mongeflow.reporting.labels import ABLATION_ROWS

PAPER = f"{workflow.basedir}/results/paper.csv"


def scores(*names, extra=False):
    return [path for name in names for path in runs(name, "scores.csv", extra=extra, real=True)]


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
TABLES = CONTROLLED_TABLES | {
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

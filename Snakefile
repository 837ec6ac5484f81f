"""Regenerates the paper: data -> training -> samples -> scores -> tables and figures."""

from snakemake.utils import min_version

min_version("9.20")


configfile: "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/runs.smk"
include: "workflow/rules/costs.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"


rule tables:
    """The paper's controlled experiments: Tables 1, 2, 4, 7 and 8, its claims, Figure 1, and the aligners."""
    default_target: True
    input:
        rules.settings.output,
        expand(TABLE, name=CONTROLLED_TABLES),
        expand(FIGURE, name=CONTROLLED_FIGURES),


rule figures:
    """The figures of the paper's controlled experiments."""
    input:
        expand(FIGURE, name=CONTROLLED_FIGURES),


rule extra_couplings:
    """degree, gm and gm+out beside the paper's couplings."""
    input:
        expand(TABLE, name="extra_couplings"),


rule long_budget:
    """GW-CatFlow (the paper's Table 3)."""
    input:
        expand(TABLE, name="long_budget"),


rule ablation:
    """What each part of GW-CatFlow adds (the paper's Table 5)."""
    input:
        expand(TABLE, name="ablation"),


rule few_step:
    """The few-step recipe: its table, figure and ablation, and the molecule models with their cards."""
    input:
        expand(TABLE, name=FEW_STEP_TABLES),
        expand(FIGURE, name="few_step"),
        expand(PRETRAINED, dataset=["qm9", "zinc"]),


rule own_data:
    """A table of couplings for each of your own data sets."""
    input:
        expand(TABLE, name=OWN_TABLES),


rule all:
    """Every table and figure."""
    input:
        rules.settings.output,
        expand(TABLE, name=TABLES),
        expand(FIGURE, name=FIGURES),
        rules.few_step.input,

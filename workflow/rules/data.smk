"""Compiled kernels, data sets and the embedded reference molecules."""


def data_settings(dataset):
    """The part of `data` that this data set depends on."""
    keys = {"rings": ["rings"], "qm9": ["molecules", "qm9_test_list"], "zinc": ["molecules"]}
    return {"dataset": dataset} | SETTINGS.data.model_dump(include={"seed", *keys.get(dataset, ["sbm_per_class"])})


rule kernels:
    output:
        KERNELS,
    log:
        log_file("kernels"),
    priority: 2
    params:
        job=job("kernels"),
    shell:
        JOB


rule prepare:
    output:
        directory(DATA),
    log:
        log_file("prepare.{dataset}"),
    priority: 2
    params:
        job=lambda wildcards: job("prepare", **data_settings(wildcards.dataset)),
    shell:
        JOB


rule read:
    input:
        lambda wildcards: os.path.expanduser(OWN[wildcards.name].path),
    output:
        directory(DATA.format(dataset="{name}")),
    log:
        log_file("read.{name}"),
    wildcard_constraints:
        name=r"own_\w+",
    params:
        job=lambda wildcards: job("read", options=OWN[wildcards.name].read, split=SETTINGS.score_on),
    shell:
        JOB


rule embed:
    input:
        DATA,
    output:
        f"{DATA}.chemnet.npz",
    log:
        log_file("embed.{dataset}"),
    params:
        job=job("embed", split=SETTINGS.score_on),
    shell:
        JOB

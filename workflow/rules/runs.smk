"""One run is an experiment, a coupling and a seed: it is trained, sampled and scored."""


def recipe(name, **others):
    return EXPERIMENTS[name].model_dump(include={"model", "training", "solver"}) | others


def train_job(wildcards):
    name, run = wildcards.experiment, {"coupling": wildcards.coupling, "seed": int(wildcards.seed)}
    if name not in OWN:
        return job("train", recipe=recipe(name, **run), runtime=SETTINGS.runtime)
    # A depth-first order is of no use unless nodes know their places, and all couplings get the same network.
    positions = any(coupling.startswith("dfs") for coupling in OWN[name].couplings)
    return job("train", own={"steps": OWN[name].training_steps, "positions": positions, **run}, runtime=SETTINGS.runtime)


def sample_job(wildcards):
    chosen = EXPERIMENTS[wildcards.experiment].model_dump(include={"sampling", "solver"})
    return job("sample", dataset=dataset_of(wildcards.experiment), runtime=SETTINGS.runtime, **chosen)


def trainer_of(name):
    """The experiment whose models this one samples."""
    return getattr(EXPERIMENTS[name], "model_of", None) or name


def real_job(wildcards):
    name = wildcards.experiment
    sizes = EXPERIMENTS[name].sampling.model_dump(exclude={"steps"})
    return job("draw_real", dataset=dataset_of(name), seed=int(wildcards.seed), split=SETTINGS.score_on, **sizes)


def score_needs(wildcards):
    molecular = wildcards.experiment not in OWN and DATASETS[dataset_of(wildcards.experiment)].elements
    return f"{data_of(wildcards)}.chemnet.npz" if molecular else KERNELS


ruleorder: draw_real > sample


rule train:
    input:
        data_of,
        KERNELS,
    output:
        directory(f"{RUN}/model"),
    log:
        log_file("train.{experiment}.{coupling}.{seed}"),
    params:
        job=train_job,
    shell:
        "MONGEFLOW_CHECKPOINT_SECONDS={SETTINGS.checkpoint_seconds} " + JOB


rule sample:
    input:
        lambda wildcards: f"{RUN}/model".replace("{experiment}", trainer_of(wildcards.experiment)),
    output:
        directory(f"{RUN}/samples"),
    log:
        log_file("sample.{experiment}.{coupling}.{seed}"),
    params:
        job=sample_job,
    shell:
        JOB


rule draw_real:
    input:
        data_of,
    output:
        directory(f"{RUN}/samples".replace("{coupling}", REAL)),
    log:
        log_file("draw_real.{experiment}.{seed}"),
    params:
        job=real_job,
    shell:
        JOB


rule score:
    input:
        f"{RUN}/samples",
        data_of,
        score_needs,
    output:
        f"{RUN}/scores.csv",
    log:
        log_file("score.{experiment}.{coupling}.{seed}"),
    params:
        job=lambda wildcards: job("score", experiment=wildcards.experiment, split=SETTINGS.score_on),
    shell:
        JOB


rule trace_rings:
    input:
        f"{RUN}/model",
        data_of,
    output:
        f"{RUN}/trace.npz",
    log:
        log_file("trace_rings.{experiment}.{coupling}.{seed}"),
    params:
        job=job("trace_rings", sampling=EXPERIMENTS["rings"].sampling),
    shell:
        JOB


rule package:
    input:
        lambda wildcards: runs(f"{wildcards.dataset}_few_step", "model")[0],
        TABLE[0].format(name="few_step"),
    output:
        directory(PRETRAINED),
    log:
        log_file("package.{dataset}"),
    params:
        job=job("package"),
    shell:
        JOB

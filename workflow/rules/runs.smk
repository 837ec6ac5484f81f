"""One run is an experiment, a coupling and a seed: it is trained, sampled and scored."""


def recipe(name, **others):
    return {"model": EXPERIMENTS[name].model, "training": EXPERIMENTS[name].training, **others}


def train_job(wildcards):
    chosen = recipe(wildcards.experiment, coupling=wildcards.coupling, seed=int(wildcards.seed))
    return job("train", recipe=chosen, runtime=SETTINGS.runtime)


def sample_job(wildcards):
    experiment = EXPERIMENTS[wildcards.experiment]
    return job("sample", dataset=experiment.dataset, sampling=experiment.sampling, runtime=SETTINGS.runtime)


def real_job(wildcards):
    experiment = EXPERIMENTS[wildcards.experiment]
    sizes = experiment.sampling.model_dump(exclude={"steps"})
    return job("draw_real", dataset=experiment.dataset, seed=int(wildcards.seed), split=SETTINGS.score_on, **sizes)


def score_needs(wildcards):
    molecular = DATASETS[EXPERIMENTS[wildcards.experiment].dataset].elements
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
        f"{RUN}/model",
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

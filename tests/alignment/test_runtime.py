"""Threads, forks, imports and the kernel cache."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from alignment.oracles import random_pair

import mongeflow as mf
from mongeflow.alignment import warm_up
from mongeflow.alignment.threads import default_threads, spread
from mongeflow.coupling import COUPLINGS


def python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.mark.parametrize("name", COUPLINGS)
def test_results_do_not_depend_on_the_thread_count(name):
    pair = random_pair(0, 30, 6) if "exact" in name else random_pair(0, 200, 24, 4)
    one, three = (mf.couple(*pair, name, seed=0, threads=threads) for threads in (1, 3))
    for field in ("index", "permutation", "cost"):
        np.testing.assert_array_equal(getattr(one, field), getattr(three, field))


def test_work_runs_on_two_threads_at_once_and_errors_reach_the_caller():
    both, caller = threading.Barrier(2, timeout=60), threading.get_ident()

    def job(part):
        both.wait()
        if threading.get_ident() != caller:
            raise KeyError("from the helper")

    with pytest.raises(KeyError, match="from the helper"):
        spread(job, 2, 1e6, threads=2)


def test_threads_follow_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7,2")
    assert default_threads() == 7
    monkeypatch.setenv("OMP_NUM_THREADS", "")
    assert 1 <= default_threads() <= os.cpu_count()


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_data_loader_workers(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    pair = random_pair(0, 64, 24)
    expected = mf.align(*pair).cost.tolist()
    loader = torch.utils.data.DataLoader(
        [0],
        num_workers=1,
        timeout=120,
        multiprocessing_context="fork",
        collate_fn=lambda _: (default_threads(), mf.align(*pair, threads=2).cost.tolist()),
    )
    assert list(loader) == [(1, expected)]


def test_import_is_light():
    heavy = "torch numba scipy rdkit pandas matplotlib ot snakemake"
    assert python(f"import sys, mongeflow.coupling; print(*set(sys.modules) & set({heavy!r}.split()))") == ""


def test_a_second_process_compiles_nothing():
    warm_up()
    code = """
import numpy as np, mongeflow as mf
from numba.core.event import install_recorder
with install_recorder("numba:compile") as recorder:
    for dtype in (np.float32, np.float64):
        graphs = mf.Graphs(np.ones((3, 5, 5, 3), dtype), np.ones((3, 5, 2), dtype), np.eye(3, 5) == 0)
        for name in mf.coupling.COUPLINGS:
            mf.couple(graphs, graphs, name, weights=mf.Weights(1, 2), effort=np.int32(3))
        mf.gw_matrix(graphs), mf.gw_matrix(graphs, graphs)
print(len(recorder.buffer))
"""
    assert python(code) == "0"

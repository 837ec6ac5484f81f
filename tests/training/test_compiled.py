import copy

import pytest
import torch
from tiny import BELIEF, assert_close, molecules, noise, random_network

from mongeflow.flow.heads import head_for
from mongeflow.models.runtime import compile_layers, will_compile
from mongeflow.settings import Runtime


@pytest.mark.skipif(not will_compile(Runtime(), float("inf")), reason="torch.compile needs a C++ compiler")
@pytest.mark.parametrize("settings", [{}, BELIEF], ids=["xey", "belief"])
def test_one_compilation_serves_every_layer_and_size_with_the_eager_gradients(settings):
    space = molecules().space
    eager = random_network(space, **settings)
    compiled = copy.deepcopy(eager)
    # Both numbers equal a width, and must still not be compiled in.
    compile_layers(compiled, 16, 8, gradients=True)
    for count, size, calls in [(16, 8, 2), (5, 11, 2), (3, 1, 0)]:
        state, time = noise(space, count, size), torch.rand(count)
        with torch.profiler.profile() as profile:
            outputs = [network(state, time) for network in (eager, compiled)]
        assert sum(event.name == "CompiledFunction" for event in profile.events()) == calls
        assert_close(*outputs)
        gradients = [
            torch.autograd.grad(head_for(space).loss(output, state, state), list(network.parameters()))
            for network, output in zip((eager, compiled), outputs, strict=True)
        ]
        torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_little_work_or_no_compiler_means_no_compiling(monkeypatch):
    assert not will_compile(Runtime(), 1e6)
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert not will_compile(Runtime(), float("inf"))

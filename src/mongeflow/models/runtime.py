"""Where and how a network runs: its device, its precision and whether its layers are compiled."""

import hashlib
import os
import shutil
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from mongeflow.models.network import Network
from mongeflow.settings import Model, Runtime

# Compiling repays its start-up from about this many activations (see `work`).
BREAK_EVEN = 3e9
# An XEy edge stream narrower than this leaves a CPU's bfloat16 vectors half empty.
BFLOAT16_LANES = 32


def device_of(runtime: Runtime) -> torch.device:
    if runtime.device == "cuda" and not torch.cuda.is_available():
        raise ValueError("the device setting is cuda, but PyTorch sees no CUDA device")
    return torch.device("cuda" if runtime.device != "cpu" and torch.cuda.is_available() else "cpu")


def precision_of(runtime: Runtime, model: Model) -> torch.dtype:
    """`auto` is bfloat16 where it is faster: in hardware, not emulated, and on a CPU only if the network is wide."""
    if runtime.precision != "auto":
        return getattr(torch, runtime.precision)
    if device_of(runtime).type == "cuda":
        faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        wide = model.network == "belief" or model.widths[1] >= BFLOAT16_LANES
        faster = torch.cpu._is_avx512_bf16_supported() and wide
    return torch.bfloat16 if faster else torch.float32


def place(network: Network, runtime: Runtime) -> Network:
    """Move the network, in place, to its device and precision."""
    return network.to(device_of(runtime), precision_of(runtime, network.settings))


def work(network: Network, pairs: float) -> float:
    """The edge activations that forward passes over `pairs` node pairs compute. Backward counts double."""
    return pairs * network.settings.layers * network.pair_channels


def will_compile(runtime: Runtime, activations: float) -> bool:
    """`auto` compiles if there is enough work, and the C++ compiler and Python headers that it takes."""
    if runtime.compile != "auto":
        return runtime.compile == "always"
    headers = Path(sysconfig.get_path("include"), "Python.h")
    return activations > BREAK_EVEN and bool(shutil.which(os.environ.get("CXX", "g++"))) and headers.exists()


def compile_layers(network: Network, count: int, size: int, *, gradients: bool, dropout: float = 0.0) -> None:
    """Compile the layer function once, for all layers and for batches like `count` graphs of `size` nodes.

    The code takes any batch size and node count, but for the few much smaller batches that would need
    another compilation: those run eagerly. The compiler tunes its code to this one shape, so a resumed run
    gets the same code. Processes that need the same code take turns: one compiles and the others read its cache.
    """
    from torch._inductor.runtime.cache_dir_utils import cache_dir
    from torch.fx.experimental import _config as shape_config

    settings, weight = network.settings, next(network.parameters())
    code = (count, size, settings.network, settings.widths, settings.feed_forward, weight.dtype, gradients, dropout)
    key = hashlib.sha256(repr(code).encode()).hexdigest()[:16]
    compiled: Callable[..., Any] = torch.compile(network.eager_layer, dynamic=True)
    with (
        FileLock(Path(cache_dir(), f"mongeflow-{key}.lock")),
        torch.compiler.config.patch(cache_key_tag=key),  # type: ignore[attr-defined]
        # Otherwise a count that happens to equal a width is compiled in as a constant.
        shape_config.patch(use_duck_shape=False),  # type: ignore[attr-defined]
        torch.set_grad_enabled(gradients),
    ):
        arguments = network.layer_arguments(count, size, dropout)
        outputs = compiled(*arguments)
        if gradients:
            streams = [argument for argument in arguments if getattr(argument, "requires_grad", False)]
            torch.autograd.grad(outputs, streams, [torch.zeros_like(output) for output in outputs], allow_unused=True)
    network.run_layer = torch.compiler.set_stance("eager_on_recompile")(compiled)

"""The engines that can be timed: what each reads, and which of its settings are worth trying."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bench.compare.case import Case, Format


@dataclass(frozen=True)
class Variant:
    name: str
    environment: Mapping[str, str] = field(default_factory=dict)
    fixes_dimensions: bool = True  # whether the engine is told the sizes of named dimensions


DEFAULTS = Variant("")


def only_defaults(_case: Case, _threads: int) -> list[Variant]:
    return [DEFAULTS]


def onnxruntime_variants(case: Case, _threads: int) -> list[Variant]:
    """Fixing its free dimensions makes it faster on some models and slower on others."""
    if not case.dimensions:
        return [DEFAULTS]
    return [Variant("fixed dimensions"), Variant("free dimensions", fixes_dimensions=False)]


def tensorflow_variants(_case: Case, threads: int) -> list[Variant]:
    """By default it hands operations to a pool, which costs a small graph more than it gains."""
    schedules = {"operations on the caller's thread": -1} | ({"operations on a pool": threads} if threads > 1 else {})
    kernels = {
        "oneDNN on": {"TF_ENABLE_ONEDNN_OPTS": "1"},
        "oneDNN off": {"TF_ENABLE_ONEDNN_OPTS": "0"},
        "XLA": {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_XLA_FLAGS": "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit"},
    }
    return [
        Variant(f"{name} and {schedule}", environment | {"TF_NUM_INTEROP_THREADS": str(pool)})
        for name, environment in kernels.items()
        for schedule, pool in schedules.items()
    ]


def mxnet_variants(_case: Case, threads: int) -> list[Variant]:
    kernels = {
        "oneDNN with fusion": {"MXNET_MKLDNN_ENABLED": "1", "MXNET_SUBGRAPH_BACKEND": "MKLDNN"},
        "oneDNN without fusion": {"MXNET_MKLDNN_ENABLED": "1", "MXNET_SUBGRAPH_BACKEND": "NONE"},
        "oneDNN off": {"MXNET_MKLDNN_ENABLED": "0", "MXNET_SUBGRAPH_BACKEND": "NONE"},
    }
    counts = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    return [
        Variant(f"{name} and {engine}", environment | counts | {"MXNET_ENGINE_TYPE": engine})
        for name, environment in kernels.items()
        for engine in ("NaiveEngine", "ThreadedEnginePerDevice")
    ]


def mxnet_drop_in_variants(_case: Case, threads: int) -> list[Variant]:
    return [Variant("", {"OMP_NUM_THREADS": str(threads), "MXNET_ENGINE_TYPE": "ThreadedEnginePerDevice"})]


@dataclass(frozen=True)
class Engine:
    title: str
    module: str  # its file in bench/engines
    formats: frozenset[Format]
    ours: bool = False
    libraries: str | None = None  # the folder, relative to the modules', where the loader must look for its library
    variants: Callable[[Case, int], list[Variant]] = only_defaults
    chatty: bool = False  # it logs whatever it is told, so its standard error is dropped
    # It is a module of bench/scripted and runs a conversion of the model. So it has no load time or memory to compare,
    # and wrong outputs mean that it cannot run the model.
    scripted: bool = False


INLAY = "inlay"
# Outputs are checked against the first peer where a case has no expected ones.
ENGINES = {
    INLAY: Engine("Inlay", "inlay", frozenset(Format), ours=True),
    "tensorflow-drop-in": Engine(
        "Inlay's libtensorflow", "tensorflow", frozenset({Format.FROZEN_GRAPH}), ours=True, libraries="../lib/compat"
    ),
    "mxnet-drop-in": Engine(
        "Inlay's libmxnet",
        "mxnet",
        frozenset({Format.MXNET}),
        ours=True,
        libraries="../lib/compat",
        variants=mxnet_drop_in_variants,
    ),
    "onnxruntime": Engine("ONNX Runtime", "onnxruntime", frozenset({Format.ONNX}), variants=onnxruntime_variants),
    "openvino": Engine("OpenVINO", "openvino", frozenset(Format) - {Format.MXNET}, chatty=True),
    "ncnn": Engine("ncnn", "ncnn", frozenset({Format.ONNX}), chatty=True, scripted=True),
    "mnn": Engine("MNN", "mnn", frozenset({Format.ONNX}), chatty=True, scripted=True),
    "tensorflow": Engine(
        "TensorFlow",
        "tensorflow",
        frozenset({Format.FROZEN_GRAPH}),
        libraries="libtensorflow",
        variants=tensorflow_variants,
        chatty=True,
    ),
    "mxnet": Engine(
        "MXNet", "mxnet", frozenset({Format.MXNET}), libraries="libmxnet", variants=mxnet_variants, chatty=True
    ),
}

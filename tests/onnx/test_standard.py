"""The ONNX standard's node tests: each passes or is refused, and nearly all pass that pass on ONNX Runtime."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import onnx
from binding import Runner
from compare import load
from node_cases import all_cases, data_sets, is_of_a_refused_kind, on_inlay, passes_on_onnx_runtime
from oracles import onnx_runtime, reference
from variants import runtimes


def with_float32_arithmetic(model, rounds):
    """The reference, on the model with float32 for float16 throughout. Only the results are rounded."""
    wide = onnx.ModelProto()
    wide.CopyFrom(model)
    for value in [*wide.graph.input, *wide.graph.output]:
        value.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    del wide.graph.value_info[:]
    for attribute in (attribute for node in wide.graph.node for attribute in node.attribute):
        if attribute.name == "to" and attribute.i == onnx.TensorProto.FLOAT16:
            attribute.i = onnx.TensorProto.FLOAT
    rounds = [{name: array.astype(np.float32) for name, array in feeds.items()} for feeds in rounds]
    return [[output.astype(np.float16) for output in outputs] for outputs in reference(wide, rounds)]


def inverse_in_double_precision(_model, rounds):
    spectra = [np.fft.ifft(feeds["x"].astype(np.float64) @ [1, 1j], axis=1) for feeds in rounds]
    return [[np.stack([z.real, z.imag], -1).astype(np.float32)] for z in spectra]


# Cases whose stored results cannot be had from their graph, or hold rounding errors above their own tolerance. They
# keep that tolerance, get another oracle, and do not count as passed.
DISPUTED = {
    r"test_logsoftmax_small_log_probability_.*_expanded.*": reference,  # stored from the operator, not its expansion
    r"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": onnx_runtime,  # the overhang
    r"test_dft_inverse(_opset19)?": inverse_in_double_precision,  # 1.9e-7 for 0
    r"test_attention_4d_causal_fp16_expanded": with_float32_arithmetic,  # rounded to float16 after every node
}
# Its stored results are draws from numpy's generator. test_random.py tests the distribution.
RANDOM = r"test_bernoulli.*"


def fault_of(case, optimize):
    runtime = runtimes()[0][0]
    fault = on_inlay(case, runtime, optimize)
    if fault is None or fault.startswith("refused"):
        return fault
    rounds = [feeds for feeds, _ in data_sets(case)]
    if re.fullmatch(RANDOM, case.name):
        (got,), (stored,) = Runner(load(case.model)).run(rounds[0]), case.data_sets[0][1]
        return "disputed" if (got.dtype, got.shape) == (stored.dtype, stored.shape) and set(got) <= {0, 1} else fault
    for pattern, oracle in DISPUTED.items():
        if re.fullmatch(pattern, case.name):
            sets = list(zip([feeds.values() for feeds in rounds], oracle(case.model, rounds), strict=True))
            return on_inlay(dataclasses.replace(case, data_sets=sets), runtime, optimize) or "disputed"
    return fault


def test_the_node_tests():
    cases = all_cases()
    faults = {name: fault_of(case, True) for name, case in cases.items()}
    assert not {name: fault for name, fault in faults.items() if fault and fault.startswith("wrong")}
    passed = {name for name, fault in faults.items() if fault is None}
    assert not {name: fault for name in passed if (fault := fault_of(cases[name], False))}

    theirs = {name for name, case in cases.items() if not is_of_a_refused_kind(case) and passes_on_onnx_runtime(case)}
    print(
        f"Of {len(cases)} node tests Inlay passes {len(passed)}, "
        f"and {len(passed & theirs)} of ONNX Runtime's {len(theirs)}"
    )
    assert len(passed & theirs) >= 0.95 * len(theirs) > 0
    manual = (Path(__file__).resolve().parents[2] / "docs/onnx.md").read_text(encoding="utf-8")
    assert len(passed) >= int(re.search(r"Inlay passes (\d+)", manual)[1])

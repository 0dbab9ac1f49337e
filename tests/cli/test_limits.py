"""Graphs of very many nodes, inputs or dimensions. `./dev bench scaling` times the first."""

from pathlib import Path

import numpy as np
import pytest
from harness import assert_refused, floats, inlay, run_and_load, value, write_model
from onnx import helper

from tests.support import chains
from tests.support.tensorflow_files import field, node

TOO_MANY = 1_000_001
CROWDS = {
    "crowd.onnx": lambda: field(1, 8) + field(7, field(1, field(4, "Neg")) * TOO_MANY),
    "crowd.pb": lambda: field(1, field(1, "a") + field(2, "NoOp")) * TOO_MANY,
    "crowd-symbol.json": lambda: b'{"nodes": [' + b'{"op": "null"},' * TOO_MANY,
    "crowd.xml": lambda: b'<net version="11"><layers>' + b'<layer\tid="1"/>' * TOO_MANY,
}
DIMS = [1] * 100_000
NET = b'<net version="11"><layers><layer id="0" type="Parameter"><output>%s</output></layer></layers></net>'
TOWERS = {
    "input.onnx": lambda: field(1, 8) + field(7, field(11, value("x", DIMS).SerializeToString())),
    "weight.onnx": lambda: field(1, 8) + field(7, field(5, field(1, bytes(DIMS)))),
    "input.pb": lambda: node("x", "Placeholder", dims=DIMS),
    "port.xml": lambda: NET % (b'<port id="0">' + b"<dim>1</dim>" * len(DIMS) + b"</port>"),
}


@pytest.mark.parametrize("file_format", chains.FORMATS)
def test_a_long_chain_runs(file_format):
    values = [np.float32([-1, 0, 0.5, 2])]
    for _, op, sources in chains.links(5000):
        values.append(getattr(np, op.lower())(*(values[source] for source in sources)))
    np.save("x.npy", values[0])
    inlay("run", chains.write(file_format, 5000), "--input", "x.npy", "--save", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), values[-1], atol=1e-5)


def test_thousands_of_inputs_each_reach_their_own_output():
    rows = {f"x{i}": row for i, row in enumerate(floats(3000, 4))}
    nodes = [helper.make_node("Neg", [name], [f"-{name}"]) for name in rows]
    model = write_model(nodes, [value(name, [4]) for name in rows], [value(f"-{name}", [4]) for name in rows])
    np.savez("in.npz", **rows)
    outputs = run_and_load(model, "--inputs", "in.npz")
    np.testing.assert_array_equal([-outputs[f"-{name}"] for name in rows], list(rows.values()))


@pytest.mark.parametrize("name", CROWDS)
def test_more_than_a_million_nodes_are_refused(name):
    Path(name).write_bytes(CROWDS[name]())
    assert_refused(["run", name], name, "more than 1000000 nodes")


@pytest.mark.parametrize("name", TOWERS)
def test_an_absurd_rank_is_refused_while_the_file_is_read(name):
    Path(name).write_bytes(TOWERS[name]())
    assert_refused(["inspect", name], name, "rank is above 256", "limit is 10")

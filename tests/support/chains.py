"""Models in each format that are a long chain of additions and hyperbolic tangents on their input."""

import json
from pathlib import Path

from tests.support.tensorflow_files import FLOAT, field, shape


def links(count):
    """Each node's name, operator and inputs, by their numbers. The input is number 0."""
    return ((i, "Add", (i - 1, max(i - 2, 0))) if i % 2 else (i, "Tanh", (i - 1,)) for i in range(1, count + 1))


def onnx(count):
    def declared(name):
        return field(1, name) + field(2, field(1, field(1, FLOAT) + field(2, field(1, field(1, 4)))))

    nodes = (
        field(1, *(f"v{j}" for j in sources)) + field(2, f"v{i}") + field(4, op) for i, op, sources in links(count)
    )
    graph = field(1, *nodes) + field(11, declared("v0")) + field(12, declared(f"v{count}"))
    return {"chain.onnx": field(1, 8) + field(7, graph) + field(8, field(2, 13))}


def tensorflow(count):
    attributes = [field(1, "dtype") + field(2, field(6, FLOAT)), field(1, "shape") + field(2, field(7, shape([4])))]
    first = field(1, "v0") + field(2, "Placeholder") + field(5, *attributes)
    nodes = (
        field(1, f"v{i}") + field(2, op) + field(3, *(f"v{j}" for j in sources)) for i, op, sources in links(count)
    )
    return {"chain.pb": field(1, first, *nodes)}


def mxnet(count):
    names = {"Add": "elemwise_add", "Tanh": "tanh"}
    nodes = [{"op": "null", "name": "v0", "attrs": {"__shape__": "(4,)"}, "inputs": []}]
    nodes += (
        {"op": names[op], "name": f"v{i}", "inputs": [[j, 0, 0] for j in sources]} for i, op, sources in links(count)
    )
    return {"chain-symbol.json": json.dumps({"nodes": nodes, "heads": [[count, 0, 0]]}).encode()}


def openvino(count):
    def layer(i, kind, inputs, data=""):
        ports = "".join(f'<port id="{port}"/>' for port in range(inputs))
        output = "" if kind == "Result" else '<output><port id="9"/></output>'
        inside = f"{data}<input>{ports}</input>{output}"
        return f'<layer id="{i}" name="v{i}" type="{kind}" version="opset1">{inside}</layer>'

    steps = [*links(count), (count + 1, "Result", (count,))]
    layers = [
        layer(0, "Parameter", 0, '<data shape="4" element_type="f32"/>'),
        *(layer(i, op, len(sources)) for i, op, sources in steps),
    ]
    edges = (
        f'<edge from-layer="{j}" from-port="9" to-layer="{i}" to-port="{port}"/>'
        for i, _, sources in steps
        for port, j in enumerate(sources)
    )
    inside = f"<layers>{''.join(layers)}</layers><edges>{''.join(edges)}</edges>"
    return {"chain.xml": f'<net version="11">{inside}</net>'.encode()}


FORMATS = {"ONNX": onnx, "TensorFlow": tensorflow, "MXNet": mxnet, "OpenVINO": openvino}


def write(file_format, count, folder="."):
    ((name, data),) = FORMATS[file_format](count).items()
    Path(folder, name).write_bytes(data)
    return Path(folder, name)

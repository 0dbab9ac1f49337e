"""Files that are damaged, foreign, or beyond Inlay. Each error has the right status and names the facts."""

import gzip
import io
import zipfile

import numpy as np
import onnx
import pytest
import samples
from binding import Runner, Status
from cases import each
from compare import load
from graphs import Graph, array, declare, given, w, x
from layers import choose
from onnx import helper
from variants import assert_outputs, refused

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"4d" * 32 + b"\nsize 102400\n"


@pytest.fixture
def load_file(tmp_path):
    def write_and_load(source, **options):
        path = tmp_path / "net.onnx"
        path.write_bytes(source if isinstance(source, bytes) else source.SerializeToString())
        return load(path, **options)

    return write_and_load


def zip_archive():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("archive/data.pkl"), b"weights")
    return data.getvalue()


def test_a_missing_file_is_named(tmp_path):
    with refused(Status.FILE, "absent.onnx"):
        load(tmp_path / "absent.onnx")


def test_a_folder_is_refused(tmp_path):
    (tmp_path / "net.onnx").mkdir()
    with refused((Status.FILE, Status.INVALID_MODEL), "net.onnx"):
        load(tmp_path / "net.onnx")


@each(
    "data",
    {
        "empty": b"",
        "zeros": bytes(4096),
        "ones": b"\xff" * 4096,
        "text": b"These are not the weights.\n",
        "json": b'{"architectures": ["BertModel"]}',
        "png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40),
        "zip": zip_archive(),
        "gzip": gzip.compress(b"weights", mtime=0),
        "noise": np.random.default_rng(0).bytes(4096),
        "tensor": onnx.numpy_helper.from_array(np.ones((2, 3), np.float32), "t").SerializeToString(),
        "huge-length": b"\x08\x08\x3a" + b"\xff" * 8 + b"\x7f",
    },
)
def test_a_foreign_file_is_refused(load_file, data):
    with refused(Status.INVALID_MODEL, "net.onnx"):
        load_file(data)


@each(
    "data,fact",
    {
        "lfs": (LFS_POINTER, "Git LFS"),
        "doctype": (b"<!DOCTYPE html>\n<html><body>Sign in</body></html>", "HTML"),
        "blank-lines": (b"\n\n\n<!doctype html><title>404</title>", "HTML"),
        "bare": (b'<html lang="en"><head></head></html>', "HTML"),
    },
)
def test_a_failed_download_is_recognised(load_file, data, fact):
    with refused(Status.INVALID_MODEL, "net.onnx", fact):
        load_file(data)


@each("data", {"json": b'// exported\n{"nodes": []}', "xml": b'```xml\n<net version="11"/>\n```'})
def test_text_in_front_of_a_model_is_named_as_the_cause(load_file, data):
    with refused(Status.INVALID_MODEL, "net.onnx", "line 1", "text before"):
        load_file(data)


@each("make", {"dense": samples.dense, "control": samples.control})
def test_a_file_truncated_at_any_length_is_refused(make):
    sample = make()
    data = sample.proto.SerializeToString()
    for length in range(1, len(data)):
        with refused(Status.INVALID_MODEL, f"first {length} bytes"):
            load(data[:length], name=f"first {length} bytes")
    sample.verify(load(data))


def test_a_truncated_file_on_disk_is_named(load_file):
    with refused(Status.INVALID_MODEL, "net.onnx"):
        load_file(samples.dense().proto.SerializeToString()[:700])


@each("source", ["scores", "biased"])
def test_a_cycle_is_refused(load_file, source):
    model = samples.dense().proto
    model.graph.node[1].input[1] = source
    with refused(Status.INVALID_MODEL, "net.onnx", "cycle"):
        load_file(model)


def test_a_cycle_through_a_branch_is_refused(g, load_file):
    g.Neg(choose(g, given(True), lambda b: b.Neg("result"), lambda b: b.Neg(w(2))), name="result")
    with refused(Status.INVALID_MODEL, "net.onnx", "cycle"):
        load_file(g.model("result"))


@each(
    "build",
    {
        "operand": lambda g: g.Add(x(2), "ghost"),
        "output": lambda g: [g.Neg(x(2)), "ghost"],
        "captured": lambda g: choose(g, given(True), lambda b: b.Neg("ghost"), lambda b: b.Neg(w(2))),
        "in-a-branch-only": lambda g: g.Add(
            choose(g, given(True), *[lambda b: b.Neg(w(2), name="ghost")] * 2), "ghost"
        ),
    },
)
def test_an_undefined_value_is_named(g, load_file, build):
    with refused(Status.INVALID_MODEL, "net.onnx", "ghost"):
        load_file(g.model(build(g)))


def test_a_value_defined_twice_is_named(g, load_file):
    g.Neg(x(2), name="twice")
    with refused(Status.INVALID_MODEL, "net.onnx", "twice"):
        load_file(g.model(g.Exp(x(2), name="twice")))


@each("dims", [[-19, -17], [2**62, 17], [2**32, 2**32], [2**40, 17], [19 + 2**62, 17]])
def test_absurd_dimensions_of_a_weight_are_refused(load_file, dims):
    sample = samples.dense()
    sample.initializer("matrix").dims[:] = dims
    with refused(Status.INVALID_MODEL, "net.onnx", "matrix"):
        load_file(sample.proto)


def test_absurd_dimensions_of_an_input_are_refused(g, load_file):
    model = g.model(g.Relu(g.value(x(2, 2), "pixels")))
    model.graph.input[0].CopyFrom(declare("pixels", "float32", [2**62, 2**62]))
    with refused(Status.INVALID_MODEL, "net.onnx", "pixels"):
        load_file(model)


@each("length", [1288, 1291, 1296])
def test_raw_data_of_the_wrong_length_is_reported_with_both_sizes(load_file, length):
    sample = samples.dense()
    sample.initializer("matrix").raw_data = bytes(length)
    with refused(Status.INVALID_MODEL, "net.onnx", "matrix", 1292, length):
        load_file(sample.proto)


@each("count", [0, 16, 18, 5000])
def test_typed_data_of_the_wrong_length_is_refused(load_file, count):
    sample = samples.dense()
    sample.initializer("bias").ClearField("raw_data")
    sample.initializer("bias").float_data.extend([1.0] * count)
    with refused(Status.INVALID_MODEL, "net.onnx", "bias"):
        load_file(sample.proto)


IMAGE = x(1, 3, 5, 5)
MALFORMED = {
    "too-few-operands": lambda g: g.Add(x(2)),
    "omitted-operand": lambda g: g.MatMul(x(2, 2), None),
    "missing-attribute": lambda g: g.MaxPool(IMAGE),
    "mixed-types": lambda g: g.Add(x(2), [1, 2]),
    "float-indices": lambda g: g.Gather(x(2), [0.0]),
    "no-broadcast": lambda g: g.Add(x(2, 3), w(4)),
    "inner-sizes": lambda g: g.MatMul(x(2, 3), w(4, 5)),
    "repeated-axis": lambda g: g.Transpose(x(2, 3), perm=[0, 0]),
    "axis-out-of-range": lambda g: g.Softmax(x(2, 3), axis=2),
    "zero-stride": lambda g: g.Conv(IMAGE, w(2, 3, 1, 1), strides=[0, 1]),
    "zero-groups": lambda g: g.Conv(IMAGE, w(2, 3, 1, 1), group=0),
    "wrong-channels": lambda g: g.Conv(IMAGE, w(2, 4, 1, 1)),
    "short-bias": lambda g: g.Conv(IMAGE, w(4, 3, 1, 1), w(3)),
    "short-pads": lambda g: g.Conv(IMAGE, w(2, 3, 1, 1), pads=[1, 1, 1]),
    "short-statistics": lambda g: g.BatchNormalization(IMAGE, w(3), w(3), w(2), w(3)),
    "wrong-hidden-size": lambda g: g.LSTM(x(2, 1, 3), w(1, 8, 3), w(1, 8, 3), hidden_size=2),
    "zero-step": lambda g: g.Slice(x(4), [0], [4], [0], [0]),
    "zero-block": lambda g: g.DepthToSpace(IMAGE, blocksize=0),
    "two-unknown-sizes": lambda g: g.Reshape(x(4), [-1, -1]),
    "uneven-branches": lambda g: choose(g, given(True), lambda b: [b.Neg(w(2)), b.Neg(w(2))], lambda b: b.Neg(w(2)), 2),
}


@each("build", MALFORMED)
def test_a_malformed_node_is_named(g, load_file, build):
    # A fault in shapes may come to light when the model loads or when it first runs.
    model = g.model(build(g))
    model.graph.node[-1].name = "culprit"
    with refused((Status.INVALID_MODEL, Status.INVALID_INPUT), "culprit"):
        Runner(load_file(model)).run(g.rounds()[0])


def test_all_unsupported_operators_are_listed_in_one_error(g, load_file):
    v = g.Frobnicate(g.Relu(g.Frobnicate(x(2))))
    v = g.Mangle(v, domain="com.example")
    y = choose(g, given(True), lambda b: b.Twiddle(v), lambda b: b.Relu(v, domain="org.other"))
    with refused(Status.UNSUPPORTED, "net.onnx", "Frobnicate", "com.example.Mangle", "Twiddle", "org.other.Relu"):
        load_file(g.model(y))


NOT_YET = {
    "ConvTranspose": lambda g: g.ConvTranspose(x(1, 2, 3, 3, 3, 3), w(2, 2, 2, 2, 2, 2)),
    "TfIdfVectorizer": lambda g: g.TfIdfVectorizer(x(2, dtype="int64")),
    "StringConcat": lambda g: g.StringConcat(*[array(["a"], object)] * 2),
}


@each("name", list(NOT_YET))
def test_what_inlay_lacks_is_refused_by_name(g, load_file, name):
    with refused(Status.UNSUPPORTED, "net.onnx", name):
        load_file(g.model(NOT_YET[name](g)))


def test_a_string_input_is_refused_by_name(g, load_file):
    with refused(Status.UNSUPPORTED, "net.onnx", "words"):
        load_file(g.model(g.Identity(g.value(given(["cat"], dtype=object), "words"))))


def test_an_opset_before_7_is_refused(load_file):
    g = Graph(6)
    with refused(Status.UNSUPPORTED, "net.onnx", "opset"):
        load_file(g.model(g.Add(x(2, 3), w(2), broadcast=1, axis=0)))


@each("make", {"input": x, "weight": w})
def test_a_rank_above_10_is_refused(g, load_file, make):
    with refused(Status.UNSUPPORTED, "net.onnx", "deep", 11):
        load_file(g.model(g.Add(g.value(make(*[1] * 11), "deep"), x(2))))


def test_control_characters_in_names_stay_out_of_messages(g):
    data = g.model(g.Add(x(2), "ghost\x1b[2J\n??")).SerializeToString().replace(b"??", b"\xff\xc0")
    with refused(Status.INVALID_MODEL, "ghost") as caught:
        load(data)
    assert caught.value.message.isprintable()


def nested_ifs(depth):
    """Written byte by byte, because protobuf's own library refuses to go this deep."""

    def field(number, payload):
        size, prefix = len(payload), bytearray([number << 3 | 2])
        while size > 127:
            prefix.append(size & 127 | 128)
            size >>= 7
        return bytes(prefix) + bytes([size]) + payload

    def graph(output, nodes=()):
        return helper.make_graph(nodes, "graph", [], [declare(output, "float32", [2])])

    def leaf(op_type, output):
        return graph(output, [helper.make_node(op_type, ["v"], [output])])

    data = leaf("Neg", "innermost").SerializeToString()
    for level in range(depth):
        branch = onnx.AttributeProto(name="then_branch", type=onnx.AttributeProto.GRAPH).SerializeToString()
        node = helper.make_node("If", ["go"], [f"y{level}"], else_branch=leaf("Abs", f"else{level}"))
        data = field(1, node.SerializeToString() + field(5, branch + field(6, data)))
        data += graph(f"y{level}").SerializeToString()
    data += onnx.GraphProto(input=[declare("go", "bool", []), declare("v", "float32", [2])]).SerializeToString()
    imports = onnx.ModelProto(opset_import=[helper.make_opsetid("", 21)])
    return onnx.ModelProto(ir_version=10).SerializeToString() + field(7, data) + imports.SerializeToString()


def test_branches_may_nest_32_deep():
    outputs = Runner(load(nested_ifs(32))).run({"go": array(True), "v": array([1.0, -2.0])})
    assert_outputs(outputs, [array([-1.0, 2.0])])


@each("depth", [33, 2000])
def test_deeper_nesting_is_refused(load_file, depth):
    with refused((Status.UNSUPPORTED, Status.INVALID_MODEL), "net.onnx", 32):
        load_file(nested_ifs(depth))

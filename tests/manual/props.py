"""The files that each page's commands take for granted."""

import shutil
from pathlib import Path

import numpy as np
import onnx.parser
import scipy.io
import scipy.sparse
from PIL import Image
from tensorflow_files import field, meta_graph, node

from tests.cli.harness import DIGITS
from tests.doctor.workshop import HOST, PEERS, build, calling, giving, import_library
from tests.support.manual import run

SEVEN = np.float32(Image.open(DIGITS / "seven.png").convert("L").resize((8, 8)))[None, None]
FACE = """<net version="11"><layers>
  <layer id="0" name="photo" type="Parameter"><data shape="1,3,8,8" element_type="f32"/>
    <output><port id="0"/></output></layer>
  <layer id="1" name="found" type="ReLU"><input><port id="0"/></input><output><port id="1"/></output></layer>
  <layer id="2" name="end" type="Result"><input><port id="0"/></input></layer>
</layers><edges>
  <edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
  <edge from-layer="1" from-port="1" to-layer="2" to-port="0"/>
</edges></net>"""


def save_onnx(path, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17, "com.example": 1]> {graph}'), path)


def digits():
    shutil.copy(DIGITS / "digits.onnx", "model.onnx")
    np.savez("in.npz", image=SEVEN)


def readme():
    digits()
    shutil.copy(DIGITS / "labels.txt", ".")
    Image.open(DIGITS / "seven.png").convert("RGB").save("photo.jpg")
    scipy.io.mmwrite("A.mtx", scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (500, 500)))
    build("app.exe", HOST)
    build("plugin.dll", giving(1, "answer"))


def doctor():
    digits()
    Path("mkl").symlink_to(PEERS / "mkl")
    build("app/host.exe", HOST)
    debug = import_library("vcruntime140d.dll", "guard")
    extension = build("app/cpu_extension.dll", calling("guard", "value"), "-nostdlib", "-Wl,-e,0", debug)
    build("plugin.dll", calling(), extension)


def extensions():
    save_onnx("model.onnx", "m (float[1, 3, 4, 6] x) => (float y) { y = com.example.BoxShrink <factor = 2> (x) }")
    np.savez("in.npz", x=np.ones((1, 3, 4, 6), np.float32))


def openvino():
    Path("face.xml").write_text(FACE)
    shutil.copy(DIGITS / "seven.png", "photo.png")


def tensorflow():
    nodes = node("x", "Placeholder", dims=[1, 3]) + node("pool_3", "Neg", "x") + node("softmax", "Softmax", "pool_3")
    Path("frozen.pb").write_bytes(nodes)
    Path("saved_model").mkdir()
    graph = meta_graph(nodes, ["serve"], {"classify": ({"x": "x:0"}, {"classes": "softmax:0"})})
    Path("saved_model/saved_model.pb").write_bytes(field(1, 1) + graph)
    for name in ("x.npy", "features.npy"):
        np.save(name, np.float32([[1, 2, 3]]))


def client(library, header, body):
    Path("program.c").write_text(f"#include <{header}>\n#include <stdio.h>\nint main(void) {{ {body} }}")
    folders = [f"-Icompat/{library}/include", "-Lbuild/release/lib/compat"]
    run("cc", "program.c", *folders, f"-l{library}", "-o", "your_program")


def mxnet_client():
    client("mxnet", "mxnet/c_predict_api.h", 'int version; MXGetVersion(&version); printf("%d", version);')


def tensorflow_client():
    client("tensorflow", "tensorflow/c/c_api.h", "puts(TF_Version());")

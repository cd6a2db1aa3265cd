"""Writes small random networks, and what ONNX Runtime computes for them and for the shared face models.

    python reference.py [MODELS]           rewrite the files in this folder
    python reference.py --time MODEL...    time ONNX Runtime
    python reference.py --resnet50 FILE    write a full-size ArcFace ResNet with random weights, for timing

Needs onnx, onnxruntime and numpy. The Go tests need only the files.
"""
import json
import pathlib
import sys
import time

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper

HERE = pathlib.Path(__file__).parent


class Net:
    def __init__(self, shape, opset):
        self.shape, self.opset, self.nodes, self.weights = shape, opset, [], []
        self.rng = np.random.default_rng(1)

    def const(self, value, dtype=np.float32):
        self.weights.append(numpy_helper.from_array(np.array(value, dtype), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def ints(self, *values):
        return self.const(values, np.int64)

    def random(self, *shape, scale=0.3, mean=0):
        return self.const(mean + scale * self.rng.standard_normal(shape))

    def op(self, kind, *inputs, **attributes):
        self.nodes.append(helper.make_node(kind, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def conv(self, x, inputs, outputs, size, **attributes):
        each = inputs // attributes.get("group", 1)
        weights = self.random(outputs, each, *size, scale=(each * size[0] * size[1]) ** -0.5)
        return self.op("Conv", x, weights, self.random(outputs), **attributes)

    def norm(self, x, n):
        gain, variance = self.random(n, scale=0.1, mean=0.8), self.random(n, scale=0.1, mean=1)
        return self.op("BatchNormalization", x, gain, self.random(n), self.random(n), variance, epsilon=2e-5)

    def model(self, *outputs):
        port = lambda name, shape=None: helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        graph = helper.make_graph(self.nodes, "test", [port("x", self.shape)], [port(o) for o in outputs], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=8)


def arcface(widths, depths, embedding):
    """InsightFace's IResNet, with the input scaling of its MXNet exports."""
    n, same = Net([1, 3, 112, 112], 11), dict(pads=[1] * 4)
    prelu = lambda x, width: n.op("PRelu", x, n.op("Unsqueeze", n.random(width), axes=[1, 2]))
    x, width = n.op("Mul", n.op("Sub", n.op("Identity", "x"), n.const([127.5])), n.const([1 / 128])), widths[0]
    x = prelu(n.norm(n.conv(x, 3, width, (3, 3), **same), width), width)
    for wider, depth in zip(widths, depths):
        for block in range(depth):
            strides = [2, 2] if block == 0 else [1, 1]
            y = prelu(n.norm(n.conv(n.norm(x, width), width, wider, (3, 3), **same), wider), wider)
            y = n.norm(n.conv(y, wider, wider, (3, 3), strides=strides, **same), wider)
            if block == 0:
                x = n.norm(n.conv(x, width, wider, (1, 1), strides=strides), wider)
            x, width = n.op("Add", y, x), wider
    x = n.op("Flatten", n.op("Dropout", n.norm(x, width)))
    x = n.op("Gemm", x, n.random(embedding, width * 49, scale=0.02), n.random(embedding), transB=1)
    return n.model(n.norm(x, embedding))


def windows():
    n = Net([1, 3, "height", "width"], 13)
    x = n.op("LeakyRelu", n.conv("x", 3, 12, (3, 2), pads=[2, 0, 0, 1]), alpha=0.2)
    deep = n.op("Clip", n.conv(x, 12, 20, (3, 3), dilations=[2, 3], pads=[2, 3, 2, 3], group=2), n.const(-0.5), n.const(1))
    deep = n.op("MaxPool", deep, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    deep = n.op("Relu", n.conv(deep, 20, 20, (5, 5), pads=[2] * 4, group=20))
    deep = n.conv(n.norm(deep, 20), 20, 7, (1, 1), strides=[2, 1])
    gate = n.op("Sigmoid", n.conv(n.op("GlobalAveragePool", x), 12, 12, (1, 1)))
    return n.model(
        deep, n.op("Mul", x, gate), n.op("PRelu", x, n.random(12, 1, 1)), n.op("LeakyRelu", x),
        n.op("MaxPool", x, kernel_shape=[3, 2], strides=[2, 3], ceil_mode=1),
        n.conv(x, 12, 24, (4, 4), strides=[3, 2], auto_pad="SAME_UPPER", group=12),
        n.conv(x, 12, 5, (2, 2), auto_pad="SAME_LOWER"), n.conv(n.conv(x, 12, 5, (3, 1), auto_pad="VALID"), 5, 4, (1, 1)),
        n.conv(n.conv(x, 12, 12, (3, 3), group=12, pads=[1] * 4), 12, 12, (3, 4), group=12, pads=[1] * 4, strides=[2, 2], dilations=[1, 2]))


def shapes(opset):
    n = Net([1, 3, 9, 14], opset)
    listed = lambda kind, x, **lists: (
        n.op(kind, x, *[n.ints(*v) for v in lists.values()]) if opset >= 13 else n.op(kind, x, **lists))
    x = n.conv("x", 3, 6, (1, 1))
    height = listed("Unsqueeze", n.op("Gather", n.op("Shape", x), n.const(-2, np.int64)), axes=[0])
    rows = n.op("Reshape", n.op("Transpose", x, perm=[0, 2, 3, 1]), n.op("Concat", n.ints(0), n.op("Div", height, n.ints(4)), n.ints(-1), axis=0))
    flat = n.op("Flatten", listed("Slice", x, starts=[1, -4], ends=[2**63 - 1, -1], axes=[1, 3]))
    product = n.op("MatMul", flat, n.random(135, 4))
    outputs = [
        n.op("Softmax", n.op("Div", rows, n.const(100))), listed("Squeeze", x, axes=[0]), n.op("Transpose", x),
        n.op("Concat", x, "x", axis=1), n.op("Gather", x, n.const([[5, 0]], np.int64), axis=1),
        n.op("PRelu", n.op("Gemm", flat, n.random(135, 3), n.random(1), alpha=0.5, beta=2.0), n.random(3)),
        n.op("Div", product, n.op("Expand", n.op("ReduceL2", product, axes=[1]), n.op("Shape", product))),
        n.op("Cast", n.op("Cast", "x", to=7), to=1), n.op("Floor", "x"), n.op("Sub", n.random(9, 1), x)]
    if opset < 11:
        return n.model(*outputs, n.op("Upsample", x, n.const([1, 1, 2, 3])), n.op("Clip", x, min=-3.0, max=20.0))
    return n.model(
        *outputs, n.op("Resize", x, "", n.const([1, 1, 1.5, 0.5])), n.op("Clip", x, "", n.op("Constant", value_float=2.0)),
        n.op("Resize", x, "", "", n.ints(1, 6, 20, 5), coordinate_transformation_mode="align_corners", nearest_mode="ceil"),
        n.op("Slice", x, n.ints(1), n.ints(12), n.ints(-1), n.ints(3)))


def pattern(shape):
    """The tests' input: pattern in model_test.go."""
    i = np.arange(np.prod(shape), dtype=np.uint64)
    return ((i * i * 7 + i * 13) % 1021 / 4).astype(np.float32).reshape(shape)


def session(path, threads=1):
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return ort.InferenceSession(str(path), options)


def record(path, shape, scale=1):
    """Keeps about 40 evenly spaced values of each output, and the sum of all magnitudes."""
    s, outputs = session(path), []
    for y in s.run(None, {s.get_inputs()[0].name: pattern(shape) * np.float32(scale)}):
        step = y.size // 40 | 1
        values = [float(f"{v:.6g}") for v in y.ravel()[::step]]
        outputs.append(dict(shape=y.shape, step=step, values=values, total=float(np.abs(y).sum(dtype=np.float64))))
    return json.dumps(dict(model=path.name, shape=shape, scale=scale, outputs=outputs), separators=(",", ":")) + "\n"


def timing(path):
    for threads in 1, 2:
        s = session(path, threads)
        port = s.get_inputs()[0]
        feed = {port.name: pattern([1, 3] + [n if isinstance(n, int) else 640 for n in port.shape[2:]])}
        times, end = [], time.perf_counter() + 0.5
        while time.perf_counter() < end:
            start = time.perf_counter()
            s.run(None, feed)
            times.append(time.perf_counter() - start)
        print(f"{pathlib.Path(path).name}, threads {threads}: {1000 * np.median(times):.2f} ms")


def main(arguments):
    if arguments[:1] == ["--time"]:
        return [timing(path) for path in arguments[1:]]
    if arguments[:1] == ["--resnet50"]:
        return onnx.save(arcface([64, 128, 256, 512], [3, 4, 14, 3], 512), arguments[1])
    small = dict(arcface=arcface([4, 6, 8, 8], [1, 2, 1, 1], 16), windows=windows(), shapes9=shapes(9), shapes17=shapes(17))
    for name, model in small.items():
        onnx.save(model, HERE / f"{name}.onnx")
    (HERE / "small.jsonl").write_text("".join([
        record(HERE / "arcface.onnx", [1, 3, 112, 112]), record(HERE / "windows.onnx", [1, 3, 11, 16], 1 / 64),
        record(HERE / "windows.onnx", [1, 3, 150, 401], 1 / 64),
        record(HERE / "shapes9.onnx", [1, 3, 9, 14]), record(HERE / "shapes17.onnx", [1, 3, 9, 14])]))
    for folder in map(pathlib.Path, arguments):
        (HERE / "faces.jsonl").write_text("".join([
            record(folder / "yunet_n_dynamic.onnx", [1, 3, 480, 640]), record(folder / "retinaface_mnet025.onnx", [1, 3, 640, 640], 1 / 4),
            record(folder / "mobilefacenet_foamliu.onnx", [1, 3, 112, 112], 1 / 128)]))


if __name__ == "__main__":
    main(sys.argv[1:])

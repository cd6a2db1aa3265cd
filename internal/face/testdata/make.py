"""Writes this folder's files. Needs Pillow, onnx and numpy.

The images are one picture of four coloured quarters, saved in many ways. The two toy networks stand in for the face
models: to them a face is a bright square of 64 pixels, and a person is a colour.
"""
import pathlib
import sys

import onnx
from PIL import Image

HERE = pathlib.Path(__file__).parent
sys.dont_write_bytecode = True
sys.path.append(str(HERE / "../../onnx/testdata"))
from reference import Net

picture = Image.new("RGB", (64, 32))
for i, colour in enumerate([(230, 20, 20), (20, 200, 40), (10, 30, 220), (250, 250, 250)]):
    picture.paste(colour, (i % 2 * 32, i // 2 * 16, i % 2 * 32 + 32, i // 2 * 16 + 16))
picture.convert("CMYK").save(HERE / "cmyk.jpg", quality=95, optimize=True)
picture.save(HERE / "progressive.jpg", quality=95, progressive=True, subsampling=1)
picture.convert("P", palette=Image.ADAPTIVE, colors=4).save(HERE / "palette.png")
picture.convert("RGBA").save(HERE / "lossless.webp", lossless=True)
undo = [None, None, Image.FLIP_LEFT_RIGHT, Image.ROTATE_180, Image.FLIP_TOP_BOTTOM, Image.TRANSPOSE, Image.ROTATE_90, Image.TRANSVERSE, Image.ROTATE_270]
for orientation, extension in zip(range(1, 9), "webp png jpg png webp jpg png webp".split()):
    exif = Image.Exif()
    exif[0x0112], exif.endian = orientation, "<>"[orientation % 2]
    stored = picture if orientation == 1 else picture.transpose(undo[orientation])
    stored.save(HERE / f"orientation{orientation}.{extension}", exif=exif, quality=95, optimize=True)

n, names = Net([1, 3, 256, 256], 13), []
for cell in 8, 16, 32:
    # Only the coarsest grid answers, where the first pixel of a cell is bright.
    x = n.op("MaxPool", "x", kernel_shape=[1, 1], strides=[cell, cell])
    head = lambda bias, weight=0: n.op("Conv", x, n.const([[[[weight]]] * 3] * len(bias)), n.const(bias))
    marks = [v - 1 for point in [(0.7, 0.8), (1.3, 0.8), (1, 1.1), (0.75, 1.4), (1.25, 1.4)] for v in point]
    heads = dict(cls=n.op("Sigmoid", head([-20], 0.2 * (cell == 32))), obj=head([1]), bbox=head([0, 0, 0.69315, 0.69315]), kps=head(marks))
    for kind, value in heads.items():
        n.op("Transpose", value, perm=[0, 2, 3, 1])
        names.append(f"{kind}_{cell}")
        n.nodes[-1].output[0] = names[-1]
onnx.save(n.model(*names), HERE / "detector.onnx")

n = Net([1, 3, 112, 112], 13)
middle = n.op("Slice", n.op("Mul", "x", n.const(1 / 255)), n.ints(50, 50), n.ints(60, 60), n.ints(2, 3))
onnx.save(n.model(n.op("Flatten", n.op("GlobalAveragePool", middle))), HERE / "embedder.onnx")

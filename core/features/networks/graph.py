"""The layers of a transformer, as an ONNX graph of standard operators."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from core.features.networks.messages import proto
from core.runtime.arrays import Array, Floats

OPSET = 20
_IR_VERSION = 9
# Without VNNI, x86 sums pairs of 8-bit products in 16 bits, and full weights would saturate there.
# With 7 bits the integers are the same on every processor.
_LARGEST_WEIGHT = 63
_INLINE = 1_024

Layer = tuple[Floats, Floats]
"""Weights of shape (outputs, inputs), as torch keeps them, and a bias."""


class Graph:
    """Values are named by strings. It takes one input at a time, so no batch changes a result."""

    def __init__(self, int8: bool = False) -> None:
        self.int8 = int8
        self.nodes: list[proto.NodeProto] = []
        self.weights: dict[str, Array] = {}

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: str | Array, **attributes: Any) -> list[str]:
        """An operator with `count` outputs."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{kind}{len(self.nodes)}.{index}" for index in range(count)]
        listed = [_attribute(name, value) for name, value in attributes.items()]
        self.nodes.append(
            proto.NodeProto(op_type=kind, input=names, output=outputs, attribute=listed)
        )
        return outputs

    def _constant(self, array: Array) -> str:
        name = f"weights{len(self.weights)}"
        dtype = np.float32 if array.dtype.kind == "f" else array.dtype
        self.weights[name] = np.require(array, dtype, "C")
        return name

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, np.array(shape))

    def rows(self, x: str, start: int, stop: int) -> str:
        return self.op("Slice", x, np.array([start]), np.array([stop]), np.array([0]))

    def linear(self, x: str, layer: Layer, exact: bool = False) -> str:
        return self.linears(x, [layer], exact)[0]

    def linears(self, x: str, layers: Iterable[Layer], exact: bool = False) -> list[str]:
        """In int8 each output has its own scale, and the input's is found once, as it comes."""
        if exact or not self.int8:
            products = [(self.op("MatMul", x, weights.T), bias) for weights, bias in layers]
        else:
            quantised = self.ops("DynamicQuantizeLinear", 3, x)
            products = [(self._product(weights, *quantised), bias) for weights, bias in layers]
        return [self.op("Add", product, bias) for product, bias in products]

    def _product(self, weights: Floats, levels: str, scale: str, zero: str) -> str:
        """onnxruntime fuses just this pattern, and the bias that follows, into one operator."""
        scales = np.maximum(np.abs(weights).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        whole = np.rint(weights / scales[:, None]).astype(np.int8).T
        product = self.op("MatMulInteger", levels, whole, zero, np.zeros(len(scales), np.int8))
        real = self.op("Cast", product, to=proto.TensorProto.FLOAT)
        return self.op("Mul", real, self.op("Mul", scale, scales))

    def norm(self, x: str, layer: Sequence[Floats], epsilon: float) -> str:
        """`layer` holds the gains, and then the bias if there is one."""
        return self.op("LayerNormalization", x, *layer, epsilon=epsilon)

    def attention(self, query: str, key: str, value: str, heads: int, width: int) -> str:
        """Each of shape (tokens, width). The query has been scaled already."""

        def by_head(x: str, *order: int) -> str:
            return self.op("Transpose", self.reshape(x, -1, heads, width // heads), perm=order)

        scores = self.op("MatMul", by_head(query, 1, 0, 2), by_head(key, 1, 2, 0))
        mixed = self.op("MatMul", self.op("Softmax", scores), by_head(value, 1, 0, 2))
        return self.reshape(self.op("Transpose", mixed, perm=(1, 0, 2)), -1, width)

    def unit(self, x: str) -> str:
        """Flat, and of length 1."""
        return self.op("LpNormalization", self.reshape(x, -1), axis=0)

    def square(self, pixels: str, side: int) -> str:
        """A `picture` as floats of shape (side, side, 3), by Pillow's bicubic filter.

        It is two matrix products, since some runtimes ignore or refuse an antialiased Resize.
        """
        x = self.op("Cast", pixels, to=proto.TensorProto.FLOAT)
        x = self.op("Transpose", x, perm=(2, 0, 1))
        for axis in (1, 0):  # Pillow too rounds after each pass.
            length = self.op("Gather", self.op("Shape", pixels), np.array(axis))
            x = self.op("MatMul", x, self._bicubic(length, side))
            x = self.op("Floor", self.op("Add", x, np.array(0.5)))
            x = self.op("Transpose", self._within(x, 0, 255), perm=(0, 2, 1))
        return self.op("Transpose", self.reshape(x, 3, side, side), perm=(1, 2, 0))

    def _bicubic(self, length: str, side: int) -> str:
        """Shape (length, side): Keys's kernel with a = -0.5, widened by as much as it reduces."""
        length = self.op("Cast", length, to=proto.TensorProto.FLOAT)
        step = self.op("Div", length, np.array(float(side)))
        given = self.reshape(self.op("Range", np.array(0.5), length, np.array(1.0)), -1, 1)
        gaps = self.op("Sub", given, self.op("Mul", np.arange(side) + 0.5, step))
        t = self.op("Div", self.op("Abs", gaps), self.op("Max", step, np.array(1.0)))

        def cubic(x: str, *coefficients: float) -> str:
            value: str | Array = np.array(coefficients[0])
            for one in coefficients[1:]:
                value = self.op("Add", self.op("Mul", x, value), np.array(one))
            return str(value)

        # Each piece is zero at 1 and the outer one at 2, so they can be summed.
        inner = cubic(self._within(t, 0, 1), 1.5, -2.5, 0.0, 1.0)
        weights = self.op("Add", inner, cubic(self._within(t, 1, 2), -0.5, 2.5, -4.0, 2.0))
        return self.op("Div", weights, self.op("ReduceSum", weights, np.array([0])))

    def _within(self, x: str, low: float, high: float) -> str:
        return self.op("Clip", x, np.array(float(low)), np.array(float(high)))

    def model(
        self,
        given: proto.ValueInfoProto,
        result: str,
        name: str,
        length: int | None = None,
        *,
        weights_apart: bool = False,
    ) -> proto.ModelProto:
        """`result` is a flat output, called `name`. `large_weights` may be kept apart."""
        apart = self.large_weights if weights_apart else {}
        graph = proto.GraphProto(
            name="network",
            node=[*self.nodes, proto.NodeProto(op_type="Identity", input=[result], output=[name])],
            input=[given],
            output=[floats(name, length)],
            initializer=[_tensor(key, array, key in apart) for key, array in self.weights.items()],
        )
        opset = proto.OperatorSetIdProto(domain="", version=OPSET)
        return proto.ModelProto(graph=graph, opset_import=[opset], ir_version=_IR_VERSION)

    @property
    def large_weights(self) -> dict[str, Array]:
        return {key: array for key, array in self.weights.items() if array.size > _INLINE}


def floats(name: str, *shape: int | None) -> proto.ValueInfoProto:
    """A graph's input or output. None stands for any length."""
    value = proto.ValueInfoProto(name=name)
    value.type.tensor_type.elem_type = proto.TensorProto.FLOAT
    for length in shape:
        value.type.tensor_type.shape.dim.add(dim_value=length)
    return value


def picture(name: str) -> proto.ValueInfoProto:
    """An input of 8-bit RGB, of any size."""
    value = proto.ValueInfoProto(name=name)
    value.type.tensor_type.elem_type = proto.TensorProto.UINT8
    for side in ("height", "width"):
        value.type.tensor_type.shape.dim.add(dim_param=side)
    value.type.tensor_type.shape.dim.add(dim_value=3)
    return value


def _attribute(name: str, value: float | str | Sequence[int]) -> proto.AttributeProto:
    made = proto.AttributeProto
    if isinstance(value, int):
        return made(name=name, type=made.INT, i=value)
    if isinstance(value, float):
        return made(name=name, type=made.FLOAT, f=value)
    if isinstance(value, str):
        return made(name=name, type=made.STRING, s=value.encode())
    return made(name=name, type=made.INTS, ints=value)


def _tensor(name: str, array: Array, apart: bool) -> proto.TensorProto:
    kind = "FLOAT" if array.dtype == np.float32 else array.dtype.name.upper()
    tensor = proto.TensorProto(
        name=name, dims=array.shape, data_type=getattr(proto.TensorProto, kind)
    )
    if apart:
        tensor.data_location = proto.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
    else:
        tensor.raw_data = array.tobytes()
    return tensor

"""DINOv2 and SigLIP, from the tensors of their safetensors files to operators.

In int8 the order of the arithmetic is part of the result. A change in the last bit of an early
layer tips some roundings, which tip more, and the vector ends at a cosine of about 0.996 to the
stored one. That rules out onnxruntime's fused attention, norms and GELU, and folding any further
constant into the weights. On a processor those operators were no faster, either.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from core.features.networks.graph import Graph, Layer
from core.features.networks.messages import proto
from core.runtime.arrays import Floats

_GELU_DEPTH = 0.2  # It never falls this far below 0, so a peak plus this is positive.

TEXT_LENGTH = 64


@dataclass(frozen=True)
class Checkpoint:
    config: Mapping[str, Any]
    tensor: Callable[[str], Floats]
    """By name, as float32."""

    def layer(self, name: str) -> Layer:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")


class Block(NamedTuple):
    """One layer of a transformer that normalises before it attends."""

    first_norm: Layer
    query: Layer
    key: Layer
    value: Layer
    mix: Layer
    second_norm: Layer
    up: Layer
    down: Layer


class Shape(NamedTuple):
    heads: int
    epsilon: float
    gelu: str
    """`none` for the exact function, or `tanh` for its approximation."""
    loud_tokens: bool = False
    """A few tokens grow so large in the MLP that one int8 scale for all would erase the rest."""


def dinov2(graph: Graph, pixels: str, checkpoint: Checkpoint, size: tuple[int, int]) -> str:
    """From normalised pixels, shape (height, width, 3), to all tokens. The first is the class's."""
    config, tensor, layer = checkpoint.config, checkpoint.tensor, checkpoint.layer
    shape = Shape(config["num_attention_heads"], config.get("layer_norm_eps", 1e-6), "none")
    projection = layer("embeddings.patch_embeddings.projection")
    stored, patch = tensor("embeddings.position_embeddings")[0], projection[0].shape[-1]
    positions = _resized(stored[1:], size[0] // patch, size[1] // patch)
    patches = graph.op("Add", _patches(graph, pixels, projection, size), positions)
    x = graph.op("Concat", tensor("embeddings.cls_token")[0] + stored[:1], patches, axis=0)
    for index in range(config["num_hidden_layers"]):
        name = f"encoder.layer.{index}"
        block = Block(
            layer(f"{name}.norm1"),
            *(layer(f"{name}.attention.attention.{part}") for part in ("query", "key", "value")),
            _scaled(
                layer(f"{name}.attention.output.dense"), tensor(f"{name}.layer_scale1.lambda1")
            ),
            layer(f"{name}.norm2"),
            layer(f"{name}.mlp.fc1"),
            _scaled(layer(f"{name}.mlp.fc2"), tensor(f"{name}.layer_scale2.lambda1")),
        )  # type: ignore[call-arg]
        x = _block(graph, x, block, shape, first=not index)
    return graph.norm(x, layer("layernorm"), shape.epsilon)


def siglip(graph: Graph, pixels: str, checkpoint: Checkpoint, size: tuple[int, int]) -> str:
    """From normalised pixels, shape (height, width, 3), to one row: a learned probe pools them."""
    tensor, layer = checkpoint.tensor, checkpoint.layer
    config = checkpoint.config.get("vision_config", checkpoint.config)
    shape = _siglip_shape(config)
    patches = _patches(graph, pixels, layer("vision_model.embeddings.patch_embedding"), size)
    x = graph.op("Add", patches, tensor("vision_model.embeddings.position_embedding.weight"))
    x = _siglip_encoder(graph, x, checkpoint, "vision_model", config)
    x = graph.norm(x, layer("vision_model.post_layernorm"), shape.epsilon)

    head = "vision_model.head"
    parts = (np.split(tensor(f"{head}.attention.in_proj_{kind}"), 3) for kind in ("weight", "bias"))
    query, key, value = zip(*parts, strict=True)
    probe = query[0] @ tensor(f"{head}.probe").ravel() + query[1]
    pooled = _attention_of_one(graph, probe, x, key, value, shape.heads)
    pooled = graph.linear(pooled, layer(f"{head}.attention.out_proj"), exact=True)
    inner = graph.norm(pooled, layer(f"{head}.layernorm"), shape.epsilon)
    inner = graph.linear(inner, layer(f"{head}.mlp.fc1"), exact=True)
    inner = graph.op("Gelu", inner, approximate=shape.gelu)
    return graph.op("Add", pooled, graph.linear(inner, layer(f"{head}.mlp.fc2"), exact=True))


def siglip_text(graph: Graph, tokens: str, checkpoint: Checkpoint) -> str:
    """From the numbers of `TEXT_LENGTH` tokens, as floats, to one row: that of the last."""
    tensor, layer = checkpoint.tensor, checkpoint.layer
    config = checkpoint.config["text_config"]
    numbers = graph.op("Cast", tokens, to=proto.TensorProto.INT64)
    x = graph.op("Gather", tensor("text_model.embeddings.token_embedding.weight"), numbers)
    x = graph.op("Add", x, tensor("text_model.embeddings.position_embedding.weight"))
    x = _siglip_encoder(graph, x, checkpoint, "text_model", config)
    last = graph.rows(x, TEXT_LENGTH - 1, TEXT_LENGTH)
    last = graph.norm(last, layer("text_model.final_layer_norm"), _siglip_shape(config).epsilon)
    return graph.linear(last, layer("text_model.head"), exact=True)


def random_block(graph: Graph, x: str, width: int, heads: int) -> str:
    """A layer that takes as long as a trained one of its size."""
    random = np.random.default_rng(0)

    def layer(*shape: int) -> Layer:
        return random.random(shape, np.float32) / width, np.zeros(shape[0], np.float32)

    norm, square = layer(width), layer(width, width)
    up, down = layer(4 * width, width), layer(width, 4 * width)
    block = Block(norm, square, square, square, square, norm, up, down)
    return _block(graph, x, block, Shape(heads, 1e-6, "none"))


def _siglip_shape(config: Mapping[str, Any]) -> Shape:
    exact = config.get("hidden_act") == "gelu"
    heads, epsilon = config.get("num_attention_heads", 12), config.get("layer_norm_eps", 1e-6)
    return Shape(heads, epsilon, "none" if exact else "tanh", loud_tokens=True)


def _siglip_encoder(
    graph: Graph, x: str, checkpoint: Checkpoint, tower: str, config: Mapping[str, Any]
) -> str:
    parts = (
        "layer_norm1", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj",
        "self_attn.out_proj", "layer_norm2", "mlp.fc1", "mlp.fc2",
    )  # fmt: skip
    for index in range(config.get("num_hidden_layers", 12)):
        layers = (checkpoint.layer(f"{tower}.encoder.layers.{index}.{part}") for part in parts)
        x = _block(graph, x, Block(*layers), _siglip_shape(config), first=not index)
    return x


def _attention_of_one(
    graph: Graph, query: Floats, x: str, key: Layer, value: Layer, heads: int
) -> str:
    """What a constant `query`, shape (width,), draws from the tokens `x`: shape (1, width).

    No token needs a key or a value. The query goes into the keys' weights, and each head mixes the
    tokens before it projects them. The keys' bias moves all scores alike, so the softmax drops it.
    """
    width = len(query)
    by_head = heads, width // heads, width
    asked = (query[:, None] * key[0]).reshape(by_head).sum(axis=1) / np.sqrt(width // heads)
    scores = graph.op("Transpose", graph.op("MatMul", x, asked.T), perm=(1, 0))
    mixed = graph.reshape(graph.op("MatMul", graph.op("Softmax", scores), x), heads, 1, width)
    values = graph.op("MatMul", mixed, value[0].reshape(by_head).transpose(0, 2, 1))
    return graph.op("Add", graph.reshape(values, 1, width), value[1])


def _patches(graph: Graph, pixels: str, projection: Layer, size: tuple[int, int]) -> str:
    """A convolution whose stride is its width is a matrix product: shape (patches, width)."""
    weights, bias = projection
    patch = weights.shape[-1]
    down, across = size[0] // patch, size[1] // patch
    whole = graph.op("Slice", pixels, np.array([0, 0]), np.array([down * patch, across * patch]))
    tiles = graph.op("Transpose", graph.reshape(whole, down, patch, across, -1), perm=(0, 2, 1, 3))
    flat = weights.transpose(0, 2, 3, 1).reshape(len(weights), -1)
    return graph.linear(graph.reshape(tiles, down * across, -1), (flat, bias), exact=True)


def _block(graph: Graph, x: str, block: Block, shape: Shape, first: bool = False) -> str:
    """A norm's own gains go into the next weights, which leaves its output fit to be quantised.

    The `first` layer's MLP stays in float32: on drawings, nearly all of int8's error arose there.
    """
    width = len(block.query[1])
    plain = [np.ones(width)]
    query = _scaled(block.query, np.full(width, (width // shape.heads) ** -0.5, np.float32))
    layers = [_after(block.first_norm, layer) for layer in (query, block.key, block.value)]
    queries, keys, values = graph.linears(graph.norm(x, plain, shape.epsilon), layers)
    attended = graph.attention(queries, keys, values, shape.heads, width)
    x = graph.op("Add", x, graph.linear(attended, block.mix))
    up = _after(block.second_norm, block.up)
    inner = graph.linear(graph.norm(x, plain, shape.epsilon), up, exact=first)
    inner = graph.op("Gelu", inner, approximate=shape.gelu)
    if first or not (shape.loud_tokens and graph.int8):
        return graph.op("Add", x, graph.linear(inner, block.down, exact=first))
    peaks = graph.op("Add", graph.op("ReduceMax", inner, np.array([1])), np.array(_GELU_DEPTH))
    levelled = graph.linear(graph.op("Div", inner, peaks), (block.down[0], np.zeros(width)))
    return graph.op("Add", x, graph.op("Add", graph.op("Mul", levelled, peaks), block.down[1]))


def _scaled(layer: Layer, gains: Floats) -> Layer:
    return layer[0] * gains[:, None], layer[1] * gains


def _after(norm: Layer, layer: Layer) -> Layer:
    return layer[0] * norm[0], layer[1] + layer[0] @ norm[1]


def _resized(positions: Floats, down: int, across: int) -> Floats:
    """A square grid of positions at another size. OpenCV's bicubic is torch's, with a = −0.75."""
    side = round(len(positions) ** 0.5)
    planes = np.ascontiguousarray(positions.T).reshape(-1, side, side)
    resized = [cv2.resize(plane, (across, down), interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.array(resized, np.float32).reshape(len(planes), -1).T

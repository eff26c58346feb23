"""Tiny DINOv2 and SigLIP checkpoints with random weights, as their publishers lay them out."""

import hashlib
import io
import json

import numpy as np
from safetensors.numpy import save_file
from sentencepiece import SentencePieceTrainer

from core.features.networks.published import Part

WIDTH, DEPTH = 48, 2
_TOKENS = 30
_SHAPE = {"hidden_size": WIDTH, "num_hidden_layers": DEPTH, "num_attention_heads": 2}


class _Tensors(dict):
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def add(self, name, *shape, mean=0.0, spread=0.1):
        self[name] = self.random.normal(mean, spread, shape).astype(np.float32)

    def linear(self, name, outputs=WIDTH, *inputs):
        inputs = inputs or (WIDTH,)
        self.add(f"{name}.weight", outputs, *inputs, spread=np.prod(inputs) ** -0.5)
        self.add(f"{name}.bias", outputs)

    def norm(self, name):
        self.add(f"{name}.weight", WIDTH, mean=1)
        self.add(f"{name}.bias", WIDTH)

    def mlp(self, name):
        self.linear(f"{name}.mlp.fc1", 2 * WIDTH)
        self.linear(f"{name}.mlp.fc2", WIDTH, 2 * WIDTH)

    def save(self, folder, config, preprocessing):
        folder.mkdir(parents=True)
        save_file(dict(self), folder / "model.safetensors", {"format": "pt"})
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
        return folder


def make_dinov2(folder):
    tensors = _Tensors(1)
    tensors.add("embeddings.cls_token", 1, 1, WIDTH)
    tensors.add("embeddings.mask_token", 1, WIDTH)
    tensors.add("embeddings.position_embeddings", 1, 1 + 7 * 7, WIDTH, spread=1)
    tensors.linear("embeddings.patch_embeddings.projection", WIDTH, 3, 14, 14)
    for name in (f"encoder.layer.{index}" for index in range(DEPTH)):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            tensors.linear(f"{name}.attention.{part}")
        for number in (1, 2):
            tensors.norm(f"{name}.norm{number}")
            tensors.add(f"{name}.layer_scale{number}.lambda1", WIDTH, mean=1)
        tensors.mlp(name)
    tensors.norm("layernorm")
    config = _SHAPE | {"model_type": "dinov2", "mlp_ratio": 2, "image_size": 98, "patch_size": 14}
    preprocessing = {
        "image_processor_type": "BitImageProcessor",
        "size": {"shortest_edge": 64},
        "crop_size": {"height": 56, "width": 56},
        "image_mean": [0.485, 0.456, 0.406],
        "image_std": [0.229, 0.224, 0.225],
    }
    return tensors.save(folder, config, preprocessing)


def _add_siglip_layers(tensors, tower):
    for name in (f"{tower}.encoder.layers.{index}" for index in range(DEPTH)):
        for part in ("q", "k", "v", "out"):
            tensors.linear(f"{name}.self_attn.{part}_proj")
        for number in (1, 2):
            tensors.norm(f"{name}.layer_norm{number}")
        tensors.mlp(name)


def _letters():
    """A tokeniser of single letters, with SigLIP's special tokens."""
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(["the quick brown fox jumps over a lazy dog"]),
        model_writer=model,
        model_type="char",
        vocab_size=_TOKENS,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    return model.getvalue()


def make_siglip(folder):
    tensors, head = _Tensors(2), "vision_model.head"
    tensors.linear("vision_model.embeddings.patch_embedding", WIDTH, 3, 32, 32)
    tensors.add("vision_model.embeddings.position_embedding.weight", 7 * 7, WIDTH, spread=1)
    _add_siglip_layers(tensors, "vision_model")
    tensors.norm("vision_model.post_layernorm")
    tensors.add(f"{head}.probe", 1, 1, WIDTH, spread=1)
    tensors.add(f"{head}.attention.in_proj_weight", 3 * WIDTH, WIDTH, spread=WIDTH**-0.5)
    tensors.add(f"{head}.attention.in_proj_bias", 3 * WIDTH)
    tensors.linear(f"{head}.attention.out_proj")
    tensors.norm(f"{head}.layernorm")
    tensors.mlp(head)
    tensors.add("text_model.embeddings.token_embedding.weight", _TOKENS, WIDTH, spread=1)
    tensors.add("text_model.embeddings.position_embedding.weight", 64, WIDTH)
    _add_siglip_layers(tensors, "text_model")
    tensors.norm("text_model.final_layer_norm")
    tensors.linear("text_model.head")
    tower = _SHAPE | {"intermediate_size": 2 * WIDTH}
    config = {
        "model_type": "siglip",
        "vision_config": tower | {"patch_size": 32},
        "text_config": tower | {"vocab_size": _TOKENS},
    }
    preprocessing = {
        "image_processor_type": "SiglipImageProcessor",
        "size": {"height": 224, "width": 224},
    }
    tensors.save(folder, config, preprocessing)
    (folder / "spiece.model").write_bytes(_letters())
    return folder


def published_as(model, folder):
    """`model`, as if the files in `folder` were those that had been published."""
    contents = {name: (folder / name).read_bytes() for name, *_ in model.parts}
    parts = tuple(Part(n, len(c), hashlib.sha256(c).hexdigest()) for n, c in contents.items())
    return model._replace(revision=parts[-1].sha256[:40], parts=parts)

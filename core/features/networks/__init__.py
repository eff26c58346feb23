"""Pretrained transformers, run through onnxruntime from their publishers' own weights."""

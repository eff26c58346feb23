import numpy as np
import pytest
from safetensors.numpy import save_file

from core.features.networks.session import checkpoint_in
from core.runtime.progress import Progress


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("shape", [(3,), (1_000,), (256, 4), (700, 3, 2), (1, 300, 5)])
def test_a_tensor_read_in_pieces_is_the_one_stored(shape, dtype, tmp_path):
    stored = np.random.default_rng(0).standard_normal(shape).astype(dtype)
    save_file({"weights": stored}, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text("{}")
    with checkpoint_in(tmp_path, Progress()) as checkpoint:
        read = checkpoint.tensor("weights")
    np.testing.assert_array_equal(read, stored.astype(np.float32), strict=True)

"""A network keeps few kernels, and its results do not depend on which."""

import numpy as np

from inkread.models.model_folder import SHIPPED
from inkread.runtime import Runtime, cpu


def test_a_shape_gives_the_same_after_its_kernels_were_dropped(notice, monkeypatch):
    monkeypatch.setattr(cpu, "KEPT_KERNELS", 2)
    network = Runtime().open(SHIPPED / "detector.onnx")
    tiles = [np.array(notice.convert("RGB").resize((128 * k, 128)))[None] for k in (1, 2, 3, 1)]
    first, *_, again = (network(tile) for tile in tiles)
    assert all(map(np.array_equal, first, again))

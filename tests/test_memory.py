"""A reader gives back the memory that a large page needed."""

import platform
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

from inkread.models.model_folder import SHIPPED
from inkread.runtime import Runtime, cpu
from inkread.system import memory

needs_glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is trimmed")

HELD_BY_A_NETWORK = """
import numpy as np, psutil
from inkread.models.model_folder import SHIPPED
from inkread.runtime import Runtime
from inkread.system.process import call_glibc

network = Runtime().open(SHIPPED / "detector.onnx")
network(np.zeros((1, 128, 128, 3), np.uint8))
before = psutil.Process().memory_info().rss
network(np.zeros((1, 1280, 1280, 3), np.uint8))
call_glibc("malloc_trim", 0)
print((psutil.Process().memory_info().rss - before) // 10**6)
"""


def tiles_of(image, *widths):
    return [np.array(image.convert("RGB").resize((128 * k, 128)))[None] for k in widths]


@needs_glibc
def test_a_network_does_not_keep_the_buffers_of_a_large_input(python):
    assert int(python("-c", HELD_BY_A_NETWORK).stdout) < 40


def test_buffers_are_freed_safely_between_the_calls_of_other_threads(notice, monkeypatch):
    monkeypatch.setattr(cpu, "LARGE_INPUT", 128 * 256 * 3)
    network = Runtime(2).open(SHIPPED / "detector.onnx")
    tiles = tiles_of(notice, 1, 2, 3)
    alone = list(map(network, tiles))
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(network, tiles * 10))
    for wanted, outputs in zip(alone * 10, together, strict=True):
        assert all(map(np.array_equal, wanted, outputs))


def test_a_network_is_compiled_again_after_a_huge_input(notice, monkeypatch):
    monkeypatch.setattr(cpu, "HUGE_INPUT", 128 * 256 * 3)
    monkeypatch.setattr(cpu, "_core", Mock(return_value=(core := Mock(wraps=cpu._core()))))
    network = Runtime().open((SHIPPED / "detector.onnx").read_bytes())
    first, _, again = map(network, tiles_of(notice, 1, 2, 1))
    assert core.compile_model.call_count == 2
    assert all(map(np.array_equal, first, again))


def test_the_heap_is_trimmed_only_after_growth(monkeypatch):
    resident, trims = 100, []
    sizes = {"LEAST_SLACK": 50, "MOST_SLACK": 200, "ALLOWANCE": 300, "ALLOWANCE_PER_THREAD": 50}
    for name, size in sizes.items():
        monkeypatch.setattr(memory, name, size)
    monkeypatch.setattr(memory, "_resident_bytes", lambda: resident)
    trimmer = memory.MemoryTrimmer(2, lambda: trims.append(resident))
    for resident in 300, 500, 510, 550, 600, 690, 2000, 2190, 2210:  # noqa: B007
        trimmer.trim()
    assert trims == [510, 600, 2000, 2210]


def test_a_reader_trims_after_each_kind_of_call(reader, notice, monkeypatch):
    trims = []
    monkeypatch.setattr(memory.MemoryTrimmer, "trim", lambda _: trims.append(1))
    for call in reader.read, reader.detect, lambda image: reader.recognize([image]):
        trims.clear()
        call(notice)
        assert len(trims) == 1

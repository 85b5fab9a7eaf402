"""The default number of threads follows a container's CPU quota."""

import os

import pytest

from inkread.system import cores

V2 = "0::/pod/app\n", "/ {}/fs rw,nosuid shared:4 - cgroup2 cgroup2 rw"
V2_IN_A_NAMESPACE = "0::/\n", V2[1]
V1 = (
    "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n",
    "/docker/abc {}/fs ro - cgroup cgroup rw,cpu,cpuacct",
)


@pytest.mark.parametrize(
    ("layout", "files", "expected"),
    [
        (V2, {"pod/app/cpu.max": "200000 100000"}, 2),
        (V2, {"pod/app/cpu.max": "150000 100000"}, 2),
        (V2, {"pod/app/cpu.max": "1000 100000"}, 1),
        (V2, {"pod/app/cpu.max": "max 100000"}, 16),
        (V2, {"pod/app/cpu.max": "6400000 100000"}, 16),
        (V2, {"pod/app/cpu.max": "max 100000", "pod/cpu.max": "300000 100000"}, 3),
        (V2, {"pod/other/cpu.max": "100000 100000"}, 16),
        (V2_IN_A_NAMESPACE, {"cpu.max": "200000 50000"}, 4),
        (V1, {"cpu.cfs_quota_us": "300000", "cpu.cfs_period_us": "100000"}, 3),
        (V1, {"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000"}, 16),
        (None, {}, 16),
    ],
)
def test_quota(monkeypatch, tmp_path, layout, files, expected):
    root = tmp_path / "with space"
    for name, text in files.items():
        (root / "fs" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "fs" / name).write_text(text + "\n")
    if layout:
        mount = layout[1].format(str(root).replace(" ", r"\040"))
        (tmp_path / "cgroup").write_text(layout[0])
        (tmp_path / "mountinfo").write_text(f"1 0 8:1 / / rw - ext4 sda rw\n2 1 0:9 {mount}\n")
    monkeypatch.setattr(cores, "PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert cores.usable_cores() == expected

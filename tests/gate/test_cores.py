"""Threads follow a container's CPU limit."""

from gate.cores import usable_cores


def test_a_quota_bounds_the_cores_and_no_quota_leaves_them(tmp_path):
    quota = tmp_path / "cpu.max"
    all_of_them = usable_cores(quota)
    for text, expected in (
        ("50000 100000", 1),
        ("max 100000", all_of_them),
        ("9000000000 1000", all_of_them),
    ):
        quota.write_text(f"{text}\n")
        assert usable_cores(quota) == expected

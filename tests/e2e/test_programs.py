"""Runs the C test programs: the unit suites, and each fuzz target over its seeds."""
import os
import re
import subprocess

import pytest

from support.tools import BUILD, SOURCE, need

SANDBOX_UNAVAILABLE = 77  # see tests/fuzz/sandbox.h


def names(pattern, prefix):
    return sorted(path.stem[len(prefix):] for path in (SOURCE / "tests").glob(pattern))


@pytest.mark.parametrize("suite", names("unit/test_*.c", "test_"))
def test_unit_suite(suite, tmp_path):
    done = subprocess.run([BUILD / "tests/unit/unit"], cwd=tmp_path, capture_output=True, text=True,
                          errors="replace", env=dict(os.environ, CK_RUN_SUITE=suite, HOME=tmp_path))
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"Checks: [1-9]\d*, Failures: 0, Errors: 0", done.stdout)


@pytest.mark.parametrize("target", names("fuzz/fuzz_*.c", "fuzz_"))
def test_fuzz_seeds(target, tmp_path):
    seeds = sorted((SOURCE / "tests/fuzz/seeds" / target).iterdir())
    done = subprocess.run([BUILD / f"tests/fuzz/fuzz_{target}", *seeds], cwd=tmp_path,
                          capture_output=True, text=True, errors="replace")
    need(done.returncode != SANDBOX_UNAVAILABLE, "user namespaces: " + done.stderr)
    assert seeds and (done.returncode, done.stdout) == (0, f"replayed {len(seeds)}\n"), done.stderr

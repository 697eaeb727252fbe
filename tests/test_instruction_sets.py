"""Reruns the kernel tests on each other build that this processor can run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import topomatch as tm


def python(instruction_set, *arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "TOPOMATCH_ISA": instruction_set},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("instruction_set", tm.info()["instruction_sets"])
def test_kernels_on(instruction_set):
    chosen = python(instruction_set, "-c", "import topomatch; print(topomatch.info())")
    assert f"'instruction_set': '{instruction_set}'" in chosen.stdout
    if instruction_set != tm.info()["instruction_set"]:
        done = python(instruction_set, "-m", "pytest", "-q", Path(__file__).parent / "kernels")
        assert done.returncode == 0, done.stdout


def test_an_instruction_set_that_is_not_on_offer_is_refused():
    assert "TOPOMATCH_ISA is 'mmx', but" in python("mmx", "-c", "import topomatch").stderr

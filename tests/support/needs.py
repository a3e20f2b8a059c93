"""Things that a test may need and a developer's machine may lack."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared" / "samples"


def missing(reason):
    """Skip the test; in CI, where everything is installed, fail it."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return path or missing(f"{name} is not installed")


def sample(name):
    """A file of another project. These are not ours to ship, so even CI may lack them."""
    if not (SAMPLES / name).exists():
        pytest.skip(f"the sample {name} is not beside the checkout")
    return SAMPLES / name

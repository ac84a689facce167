"""These tests import the package from build/python, or with SASSSCOPE_INSTALLED set, from wherever pip put it."""

import os
import sys

import pytest

from support.fixtures import CACHE, ROOT, tool

if "SASSSCOPE_INSTALLED" not in os.environ:
    sys.path.insert(0, str(ROOT / "build/python"))


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("SASSSCOPE_CACHE", str(CACHE / "compile-cache"))
    monkeypatch.setenv("SASSSCOPE_NVCC", str(tool("nvcc")))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))


@pytest.fixture
def program(sassscope):
    """The program's fixture, under a name that leaves the package's free."""
    return sassscope

"""The `sassscope` fixture runs the built program: build/bin/sassscope, or the one that SASSSCOPE names."""

import gc
import json
import os
import subprocess
from pathlib import Path

import pytest

from support.fixtures import CACHE, LEAN_HEADERS, ROOT, tool
from windows import wine
from windows.not_on_windows import reason_to_skip


class Program:
    checks_schemas = False

    def __init__(self, path):
        self.path = path
        self.environment = os.environ | {
            "SASSSCOPE_CACHE": str(CACHE / "compile-cache"),
            "SASSSCOPE_NVCC": str(tool("nvcc")),
        }
        for name in ("NO_COLOR", "COLUMNS"):
            self.environment.pop(name, None)

    def __call__(self, *arguments, status=0, env=None, cwd=ROOT):
        """Runs it, checks the exit status (unless `status` is None) and returns the CompletedProcess."""
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=cwd,
            env=self.environment | (env or {}),
            capture_output=True,
            encoding="utf-8",
            check=False,
            timeout=600,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        document = json.loads(self(*arguments, "--format", "json", **options).stdout)
        assert document["schema"] == 1
        if self.checks_schemas:
            from manual import schemas  # Only here, since tests/gpu runs where jsonschema is not installed.

            schemas.validate(schemas.schema_name(arguments), document)
        return document


def pytest_addoption(parser):
    parser.addoption("--all-libraries", action="store_true", help="check every library of the CUDA toolkit")
    parser.addoption("--every-target", action="store_true", help="compile the instruction families for every target")
    parser.addoption("--schemas", action="store_true", help="validate each document that `sassscope.json` returns")
    parser.addoption("--long", action="store_true", help="also run the manual's examples that compile for seconds")
    parser.addoption("--refresh", action="store_true", help="rewrite the outputs that the manual quotes")
    parser.addoption("--wine", action="store_true", help="test the Windows build that SASSSCOPE_WINDOWS names")


def pytest_configure(config):
    Program.checks_schemas = config.getoption("--schemas")


def pytest_collection_finish():
    # The modules and the tests live to the end, and each full collection would walk them all again.
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_runtest_setup(item):
    if item.config.getoption("--wine") and (reason := reason_to_skip(item.nodeid)):
        pytest.skip(reason)


@pytest.fixture(scope="session")
def sassscope(pytestconfig):
    path = Path(os.environ.get("SASSSCOPE", ROOT / "build/bin/sassscope")).resolve()
    return Program(wine.bridged(path) if pytestconfig.getoption("--wine") else path)


@pytest.fixture
def lean_headers(sassscope, monkeypatch):
    """For a test that has the program compile kernels which need no more than support/lean_cuda declares."""
    monkeypatch.setitem(sassscope.environment, "NVCC_PREPEND_FLAGS", LEAN_HEADERS)


@pytest.fixture(scope="session")
def sanitized(sassscope, pytestconfig):
    """The program of the debug preset, for tests that feed it damaged input. Without that build, the usual one."""
    path = ROOT / "build/debug/bin/sassscope"
    chosen = "SASSSCOPE" in os.environ or pytestconfig.getoption("--wine")
    return Program(path) if path.exists() and not chosen else sassscope

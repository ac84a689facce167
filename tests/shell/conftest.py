"""Tests that need PowerShell, zsh, man or actionlint are skipped without them. `./dev shell` installs them all."""

import os
import shutil
import subprocess
import sys

import pytest

from support.fixtures import ROOT


@pytest.fixture(scope="session")
def installed():
    def find(name):
        folders = os.pathsep.join([str(ROOT / ".tools/powershell/bin"), os.environ["PATH"]])
        return shutil.which(name, path=folders) or pytest.skip(f"{name} is not installed: ./dev shell installs it")

    return find


@pytest.fixture(scope="session")
def pwsh(installed):
    """Runs PowerShell, checks the exit status, and returns the CompletedProcess."""
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "NO_COLOR": "1"}
    options = ["-NoProfile", "-NonInteractive"]
    # What is installed may be a script that starts it, and needs more on the PATH than some tests leave there.
    question = [installed("pwsh"), *options, "-Command", "$PSHOME"]
    command = [subprocess.check_output(question, env=os.environ | quiet, text=True).strip() + "/pwsh", *options]

    def run(*arguments, status=0, env=os.environ, cwd=None):
        words = [*command, *map(str, arguments)]
        done = subprocess.run(words, env={**env, **quiet}, cwd=cwd, capture_output=True, encoding="utf-8", timeout=600)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def generate():
    def run(program, folder):
        command = [sys.executable, "-B", ROOT / "tools/shell_support", program, folder]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


@pytest.fixture(scope="session")
def generated(generate, sassscope, tmp_path_factory):
    """The folder with the man page and the completions."""
    folder = tmp_path_factory.mktemp("generated")
    done = generate(sassscope.path, folder)
    assert done.returncode == 0, done.stderr
    return folder

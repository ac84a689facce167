import subprocess

from support.fixtures import ROOT


def test_actionlint_finds_nothing(installed):
    workflows = sorted((ROOT / ".github/workflows").iterdir())
    assert [path.name for path in workflows] == ["linux.yml", "macos.yml", "windows.yml"]
    done = subprocess.run([installed("actionlint"), *workflows], cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")

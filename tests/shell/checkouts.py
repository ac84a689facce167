"""Copies of the checkout's PowerShell files, and a Windows made of stand-in programs that record their arguments."""

import os
import shutil
from pathlib import Path

from support.fixtures import ROOT

EXPERIMENT = "exp002_4_2_bias_relu_variants"
STUDIO = "Program Files (x86)/Microsoft Visual Studio/2022/BuildTools"
VSWHERE = "Program Files (x86)/Microsoft Visual Studio/Installer/vswhere.exe"
# Visual Studio's script, as far as its documentation goes.
LAUNCHER = """param($Arch = 'x86', $HostArch = 'x86', [switch] $SkipAutomaticLocation)
if (-not $SkipAutomaticLocation) { Set-Location / }
'Developer PowerShell'
$env:VSCMD_ARG_TGT_ARCH = $Arch -replace 'amd64', 'x64'
$env:PATH = "$PSScriptRoot/../../VC:$env:PATH"
"""


def copy_checkout(parent):
    root = parent / "내 checkout (ü)"
    for folder in ("scripts", "tools/requirements", f"experiments/{EXPERIMENT}"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("results"))
    for name in ("dev", "dev.ps1"):
        shutil.copy(ROOT / name, root)
    return root


def stand_in(path, log, action=""):
    """A program that records its name and arguments in `log`, and then runs the shell commands of `action`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    record = f"printf '%s\\037' \"${{0##*/}}\" \"$@\" >>'{log}'; printf '\\036' >>'{log}'"
    path.write_text(f"#!/bin/sh\n{record}\nfound=$PATH PATH=/usr/bin:/bin\n{action}\n")
    path.chmod(0o755)


def take_calls(log):
    records = log.read_text().split("\x1e")[:-1] if log.exists() else []
    log.unlink(missing_ok=True)
    return [record.split("\x1f")[:-1] for record in records]


class Windows:
    """A new Windows: it has winget, and the "python" that only points to the Store."""

    def __init__(self, parent):
        self.root = copy_checkout(parent)
        self.drive = drive = parent / "C"
        self.log = parent / "calls"
        self.env = {
            "OS": "Windows_NT",
            "HOME": str(parent),
            "PATH": os.pathsep.join([str(drive / "WindowsApps"), str(drive / "bin")]),
            "ProgramFiles": str(drive / "Program Files"),
            "ProgramFiles(x86)": str(drive / "Program Files (x86)"),
        }
        self.packages = packages = parent / "packages"
        built = parent / "built"
        self.add(drive / "WindowsApps/python", "exit 49")
        self.add(drive / "WindowsApps/winget", f"echo \"winget ran for $4\" >&2; cp -R '{packages}'/$4/. '{drive}'")
        self.add(built / "sassscope.exe", 'echo "compared with $(PATH=$found command -v cl)"')
        self.add(built / "python.exe", '[ "$2" != pytest ] || exit 5')
        self.add(
            packages / "BrechtSanders.WinLibs.POSIX.UCRT/bin/g++",
            "[ $1 = -dumpmachine ] && echo x86_64-w64-mingw32 || echo 14.2.0",
        )
        self.add(
            packages / "Kitware.CMake/bin/cmake",
            f"[ \"$*\" != '--build build' ] || install -D -t build/bin '{built}/sassscope.exe'",
        )
        self.add(packages / "Ninja-build.Ninja/bin/ninja")
        self.add(
            packages / "Python.Python.3.13/bin/python",
            f"[ $2 = venv ] && install -D -t $3/Scripts '{built}/python.exe' || echo \"$0\"",
        )
        tools = packages / "Microsoft.VisualStudio.2022.BuildTools"
        self.add(tools / VSWHERE, f"echo '{drive / STUDIO}'")
        self.add(tools / STUDIO / "VC/cl")
        (tools / STUDIO / "Common7/Tools").mkdir(parents=True)
        (tools / STUDIO / "Common7/Tools/Launch-VsDevShell.ps1").write_text(LAUNCHER)

    def add(self, path, action=""):
        stand_in(Path(path), self.log, action)

    def install_everything(self):
        for package in self.packages.iterdir():
            shutil.copytree(package, self.drive, dirs_exist_ok=True)

    def calls(self, *names):
        """The calls of these programs since the last time."""
        return [call for call in take_calls(self.log) if call[0] in names]

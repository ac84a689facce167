"""Runs the Windows build, which SASSSCOPE_WINDOWS names, under Wine. Its prefix and the stand-ins lie in that build."""

import fcntl
import functools
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from support.fixtures import ROOT, tool
from support.llvm import llvm_tool

STAND_INS = Path(__file__).parent / "stand_ins"


def executable():
    return Path(os.environ["SASSSCOPE_WINDOWS"]).resolve()


def folder():
    return executable().parents[1] / "wine"


def wine_program(name):
    """Debian's are scripts that first look for the 32-bit half."""
    return shutil.which(f"{name}64", path="/usr/lib/wine") or shutil.which(name) or name


@functools.cache
def settings():
    """The variables that Wine needs. Its server stays for a minute after the last program, since it starts slowly."""
    folder().mkdir(exist_ok=True)
    prefix = folder() / "prefix"
    variables = {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        "LC_ALL": "C.UTF-8",
        "TMPDIR": "/tmp",  # Debian's Wine finds its server by it.
    }
    # The services that start now would keep a pipe of ours open.
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (folder() / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        prefix.mkdir(exist_ok=True)
        subprocess.run([wine_program("wineserver"), "-p60"], env=os.environ | variables, check=False, **quiet)
        # The registry's TMP would hide WINETMP.
        keys = [r"HKCU\Environment", r"HKLM\System\CurrentControlSet\Control\Session Manager\Environment"]
        for key in keys:
            command = [wine_program("wine"), "reg", "delete", key, "/v", "TMP", "/f"]
            subprocess.run(command, env=os.environ | variables, check=False, **quiet)
    return variables


def build(name, *inputs):
    """Compiles NAME.exe from sources and libraries, unless it is newer than they are."""
    path = folder() / f"{name}.exe"
    if not path.exists() or any(each.stat().st_mtime > path.stat().st_mtime for each in inputs):
        folder().mkdir(exist_ok=True)
        plain_c = inputs[0].suffix == ".c"
        flags = ["-municode", "-O1"] if plain_c else ["-std=c++20", "-static"]
        flags += [f"-I{ROOT / each}" for each in ("", "src", "include")]
        compiler = "x86_64-w64-mingw32-" + ("gcc" if plain_c else "g++")
        partial = path.with_name(f"{os.getpid()}.exe")
        subprocess.run(
            [shutil.which(f"{compiler}-posix") or compiler, "-s", *flags, *inputs, "-o", partial], check=True
        )
        partial.replace(path)
    return path


def script(path, program, *lines):
    """A Linux program that runs `program`, so that tests start either kind in the same way."""
    exports = [f"export {name}={shlex.quote(value)}" for name, value in settings().items()]
    start = f'exec {shlex.join([wine_program("wine"), str(program)])} "$@"'
    partial = path.with_name(f"{os.getpid()}.sh")
    partial.write_text("\n".join(["#!/bin/sh", *lines, 'export WINETMP="Z:${TMPDIR:-/tmp}"', *exports, start, ""]))
    partial.chmod(0o755)
    return partial.replace(path)


def bridged(linux_build):
    """The program, with each tool that a SASSSCOPE_ variable names for Linux behind stand_ins/bridge.c."""
    helper = linux_build.with_name("sassscope-llvm")
    usual = {"NVCC": tool("nvcc"), "NVDISASM": tool("nvdisasm"), "CLANG": llvm_tool("clang"), "LLVM_HELPER": helper}
    usual["HIPCC"] = ""
    lines = ['export BRIDGE_PATH="$PATH" BRIDGE_TMPDIR="${TMPDIR:-/tmp}"']
    for name, path in usual.items():
        bridge = shlex.quote(str(build(name, STAND_INS / "bridge.c")))
        lines += [
            f"BRIDGE_{name}=${{SASSSCOPE_{name}:-{shlex.quote(str(path))}}}",
            f'[ ! -x "$BRIDGE_{name}" ] || export BRIDGE_{name} SASSSCOPE_{name}={bridge}',
        ]
    # Tests look for the helper beside the program.
    link = folder() / f"{os.getpid()}.link"
    link.symlink_to(helper)
    link.replace(folder() / helper.name)
    return script(folder() / "sassscope", executable(), *lines)

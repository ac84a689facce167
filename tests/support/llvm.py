"""Finds LLVM's tools, which are the reference for what the LLVM helper decodes."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path


@cache
def llvm_tool(name: str) -> Path:
    """That of the newest of Debian's LLVMs, which is the one that the helper is built with; else the PATH's."""
    versions = sorted(
        Path("/usr/lib").glob(f"llvm-*/bin/{name}"), key=lambda path: int(re.sub(r"\D", "", path.parts[3]))
    )
    found = versions[-1] if versions else shutil.which(name)
    if found is None:
        raise FileNotFoundError(f"{name} was not found: ./dev test installs it")
    return Path(found)


def llvm_version() -> int:
    printed = subprocess.run([llvm_tool("clang"), "-dumpversion"], capture_output=True, text=True, check=True).stdout
    return int(printed.split(".")[0])

"""Listing a library from Python against listing it from the shell. Both times take in the program's start."""

import compileall
import sys
from pathlib import Path

from harness import ROOT, SASSSCOPE, Benchmark, library

# It reads what the shell's rows show, so that no work is put off past the end of the measurement.
SCRIPT = """
import sys
sys.path.insert(0, sys.argv[1])
import sassscope
rows = [(k.arch, k.registers, k.stack_bytes, k.shared_bytes, k.demangled) for k in sassscope.open(sys.argv[2])]
print(len(rows))
"""


def package() -> Path:
    if not any((ROOT / "build/python/sassscope").glob("_native*.so")):
        raise FileNotFoundError("the Python module is not built")
    # As pip does when it installs. Under PYTHONDONTWRITEBYTECODE each run would compile the package again.
    compileall.compile_dir(ROOT / "build/python/sassscope", maxlevels=0, quiet=1)
    return ROOT / "build/python"


BENCHMARKS = [
    Benchmark(
        "list from Python, cuBLAS, against the shell",
        [sys.executable, "-c", SCRIPT, package, library("libcublas")],
        [SASSSCOPE, "list", library("libcublas")],
        least_speedup=1 / 1.5,
    )
]

"""The installed package, moved to another place, as a user's CMake project sees it."""

import re
import shutil
import subprocess

from support.binaries import EXPERIMENT
from support.fixtures import ROOT
from support.packages import build_example, run


def test_a_project_builds_against_the_moved_package_and_gates_its_kernels(tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "first place")
    prefix = (tmp_path / "first place").rename(tmp_path / "second place")
    for path in prefix.glob("lib/cmake/**/*.cmake"):
        assert str(ROOT) not in path.read_text()
    assert (prefix / "share/man/man1/sassscope.1").is_file()
    assert str(prefix / "lib/libsassscope_inject.so") in run(prefix / "bin/sassscope", "doctor")
    exported = run("nm", "--dynamic", "--defined-only", "--demangle", prefix / "lib/libsassscope.so").splitlines()
    assert [line for line in exported if not re.search(r" (\w+ (name )?for )?sassscope::", line)] == []

    experiment = shutil.copytree(ROOT / EXPERIMENT, tmp_path / "experiment")
    build = build_example(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DEXPERIMENT={experiment}")
    with (experiment / "src/kernels.cu").open("a") as source:
        source.write((ROOT / "tests/cases/spills.cu").read_text())
    run("cmake", "--build", build, "--target", "linear")
    failed = subprocess.run(["ctest", "--output-on-failure"], cwd=build, capture_output=True, text=True, check=False)
    assert failed.returncode != 0
    assert re.search(r"gemm<128, 128, 8, 8, 8, 4>.*spill", failed.stdout, re.S)

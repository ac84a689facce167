"""`sassscope_add_check` on kinds of target that the example project lacks."""

import json

from support.binaries import resources_fatbin
from support.fixtures import ROOT
from support.packages import registers_of, run

PROJECT = f"""
cmake_minimum_required(VERSION 3.22)
set(CMAKE_C_COMPILER_FORCED TRUE)
project(mixed C)
enable_testing()
add_executable(sassscope::program IMPORTED)
set_target_properties(sassscope::program PROPERTIES IMPORTED_LOCATION "{ROOT}/build/bin/sassscope")
include("{ROOT}/cmake/package/sassscope-check.cmake")
add_library(mixed OBJECT device.c host.c)
sassscope_add_check(mixed BASELINE kernels.json)
"""


def test_an_object_library_may_hold_host_code_too(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "host.c").write_text("int answer(void) { return 42; }\n")
    embedding = f'.section .nv_fatbin,"a"\n.balign 8\n.incbin "{resources_fatbin()}"\n.text'
    (tmp_path / "device.c").write_text(f"__asm__({json.dumps(embedding)});\n")
    run("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "build")
    run("cmake", "--build", tmp_path / "build", "--target", "mixed-kernels-update")
    baseline = (tmp_path / "kernels.json").read_text()
    assert all(name in baseline for name in registers_of(resources_fatbin()))
    assert "100% tests passed" in run("ctest", "--no-tests=error", cwd=tmp_path / "build")

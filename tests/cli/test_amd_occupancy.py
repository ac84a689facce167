"""Occupancy on AMD's GPUs, against the `; Occupancy:` comment that clang writes for each kernel."""

import random
import re

import pytest

from support.amd import assemble, clang
from support.llvm import llvm_version

TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"]
MODES = [("gfx1100", "-mwavefrontsize64"), ("gfx1030", "-mcumode")]
OTHERS = "gfx700 gfx803 gfx900 gfx906 gfx908 gfx1010 gfx1031 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"
GENERIC = "gfx1200 gfx9-generic gfx9-4-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic"


def random_kernel(rng, arch, number):
    """An assembly statement that claims registers is enough to make the compiler allocate them."""
    threads = rng.choice([32, 64, 96, 128, 192, 256, 320, 512, 640, 768, 1024])
    most = 255 if threads <= 256 else 60
    claims = [f"v{rng.randrange(rng.choice([40, most]))}", f"s{rng.randrange(rng.choice([30, 96]))}"]
    if arch in ("gfx908", "gfx90a", "gfx942", "gfx950") and rng.random() < 0.3:
        claims.append(f"a{rng.randrange(most)}")
    words = rng.choice([0, rng.randrange(1, 2048), rng.randrange(1, 40960 if arch == "gfx950" else 16384)])
    shared = f"__local volatile int tile[{words}]; tile[i] = i;" if words else ""
    waves = f"amdgpu_waves_per_eu(1, {rng.randint(2, 8)}), " if threads <= 64 and rng.random() < 0.3 else ""
    return f"""__attribute__(({waves}reqd_work_group_size({threads}, 1, 1))) __kernel void k{number}(int i) {{
        {shared} __asm volatile("" ::: {", ".join(f'"{claim}"' for claim in claims)}); }}\n"""


def check_sweep(sassscope, arch, flags, count):
    rng = random.Random(arch)
    source = "".join(random_kernel(rng, arch, number) for number in range(count))
    target = ("--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-nogpulib", *flags)
    text = clang(source, "sweep.cl", *target, "-O1", "-w", "-S").read_text()
    expected = dict(re.findall(r"\.amdhsa_kernel (\w+).*?; Occupancy: (\d+)", text, re.S))
    kernels = sassscope.json("list", assemble(text, arch, *flags), "--dynamic-shared", 0)["kernels"]
    assert len(expected) == count
    assert {kernel["name"]: str(kernel["occupancy"]["waves_per_simd"]) for kernel in kernels} == expected
    assert len(set(expected.values())) > 4
    most = max(map(int, expected.values()))
    assert all(kernel["occupancy"]["fraction"] == int(expected[kernel["name"]]) / most for kernel in kernels)


@pytest.mark.parametrize("case", [(arch,) for arch in TARGETS] + MODES, ids=" ".join)
def test_occupancy_is_clangs(sassscope, case, request):
    if case[0] == "gfx950" and llvm_version() < 20:
        pytest.skip("clang knows gfx950 from release 20 on")
    check_sweep(sassscope, case[0], case[1:], 400 if request.config.getoption("--every-target") else 80)


def test_occupancy_is_clangs_on_the_other_targets(sassscope, request):
    if not request.config.getoption("--every-target"):
        pytest.skip("it takes --every-target")
    for arch in f"{OTHERS} {GENERIC}".split():
        check_sweep(sassscope, arch, (), 150)


def test_whole_blocks_and_the_next_step(sassscope):
    source = '__kernel void k(void) { __asm volatile("" ::: "v83"); }'
    path = clang(source, "k.cl", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O1")
    occupancy = sassscope.json("list", path, "--block-size", 256)["kernels"][0]["occupancy"]
    # 84 registers take 88 of a SIMD's 512: five waves. With 80 there would be six.
    assert (occupancy["waves_per_simd"], occupancy["blocks_per_sm"], occupancy["limiter"]) == (5, 5, "registers")
    assert (occupancy["next_step"]["fewer_registers"], occupancy["next_step"]["fraction"]) == (4, 6 / 8)
    assert occupancy["spare_registers"] == 96 - 84
    too_large = sassscope.json("list", path, "--block-size", 512)["kernels"][0]["occupancy"]
    assert (too_large["blocks_per_sm"], too_large["limiter"]) == (0, "launch_bounds")

"""Sectors and LDS conflicts of AMD code. Each count is worked out from the kernel's source."""

import re

import pytest

from support.amd import assemble, code_object, hand_written
from support.llvm import llvm_version

# The processor, and the size of its waves.
TARGETS = [("gfx90a", 64), ("gfx942", 64), ("gfx1030", 32), ("gfx1100", 32), ("gfx1100", 64), ("gfx1201", 32)]
TARGETS += [pytest.param("gfx950", 64, marks=pytest.mark.skipif(llvm_version() < 20, reason="needs clang 20"))]
every_target = pytest.mark.parametrize(("arch", "wave"), TARGETS)


def build(arch, wave, *flags, source="patterns.hip"):
    return code_object(source, arch, *(["-mwavefrontsize64"] if wave == 64 and arch.startswith("gfx1") else []), *flags)


def analyze(sassscope, path, *options):
    return {kernel["name"]: kernel for kernel in sassscope.json("analyze", path, *options)["kernels"]}


def accesses(kernel, space, verb):
    verbs = {"load": ("load", "read"), "store": ("store", "write")}[verb]
    found = kernel["accesses"]["patterns"]
    return [each for each in found if each["space"] == space and any(word in each["opcode"] for word in verbs)]


def counts(kernel, space, verb):
    unit = "sectors" if space == "global" else "wavefronts"
    return {(each[unit], each[f"ideal_{unit}"]) for each in accesses(kernel, space, verb)}


def findings(kernel):
    return {each["id"]: each for each in kernel["findings"] if each["id"] in ("bank-conflict", "uncoalesced-access")}


@every_target
def test_the_first_wave_of_small_kernels(sassscope, arch, wave):
    kernels = analyze(sassscope, build(arch, wave), "--block-size", str(wave))
    packed = wave * 4 // 32
    assert {(each["accesses"]["lanes"], each["accesses"]["checked_on_hardware"]) for each in kernels.values()} == {
        (wave, False)
    }
    assert counts(kernels["coalesced"], "global", "load") == {(packed, packed)}
    assert not findings(kernels["coalesced"])
    assert counts(kernels["strided"], "global", "load") == {(4 * packed, packed)}
    assert f"that gives {packed} sectors" in findings(kernels["strided"])["uncoalesced-access"]["advice"]
    assert counts(kernels["interleaved"], "global", "load") == {(8, packed)}
    assert counts(kernels["first_lanes"], "global", "store") == {(min(wave, 40), min(wave, 40) // 8)}

    (pitched,) = accesses(kernels["pitched"], "global", "load")
    assert (pitched["status"], pitched["stride_bytes"], pitched["stride_parameter"]) == ("parameter_dependent", 4, "3")
    assert [each["status"] for each in accesses(kernels["gather"], "global", "load")] == ["resolved", "data_dependent"]
    masked = [(each["sectors"], each["at_most"]) for each in accesses(kernels["masked"], "global", "store")]
    assert masked == [(wave, True), (2 * packed, False)]

    ends = [500 - lane if lane % 3 == 0 else lane for lane in range(wave)]
    while min(ends) < 100:
        ends = [2 * each + 1 if each < 100 else each for each in ends]
    (sides,) = accesses(kernels["sides"], "global", "store")
    assert sides["lane_offsets"] == [128 * (each - min(ends)) for each in ends]

    # A group is 8 lanes, or 16 with gfx950's 64 banks. The swizzle suits only consecutive groups.
    groups = wave // (16 if arch == "gfx950" else 8)
    assert counts(kernels["wide_load"], "shared", "load") == {(groups * (1 if arch == "gfx1201" else 2), groups)}

    assert counts(kernels["first_of_wave"], "global", "store") == {(packed, packed)}
    assert counts(kernels["first_of_half"], "global", "store") == {(packed, packed)}
    # One lane's vote takes the whole wave along.
    assert counts(kernels["vote"], "global", "store") == {(wave, packed)}


@every_target
def test_a_transpose_with_and_without_padding(sassscope, arch, wave):
    plain, padded = (
        analyze(sassscope, build(arch, wave, *flags), "-k", "transpose", "--block-size", "32x8")["transpose"]
        for flags in ([], ["-DPAD=1"])
    )
    # A column lies in one bank of 32. With 64 banks, two columns are read at once, each from two banks.
    groups, depth = (1, 16) if arch == "gfx950" else (wave // 32, 32)
    assert counts(plain, "shared", "load") == {(groups * depth, groups)}
    assert counts(plain, "shared", "store") == {(groups, groups)}
    assert counts(plain, "global", "load") == counts(plain, "global", "store") == {(wave // 8, wave // 8)}
    conflict = findings(plain)["bank-conflict"]
    assert f"for a wave of {wave}" in conflict["evidence"]
    assert "not checked on AMD hardware" in conflict["evidence"]
    if arch != "gfx950":
        assert f"Add 4 bytes of padding after every 128, which gives {groups} wavefront" in conflict["advice"]
        assert counts(padded, "shared", "load") == {(groups, groups)}
        assert not findings(padded)


@pytest.mark.parametrize(("arch", "wave"), [("gfx942", 64), ("gfx1100", 32), ("gfx1100", 64)])
def test_a_tree_reduction(sassscope, arch, wave):
    passes = ideal = requests = 0
    for step in (1 << power for power in range(8)):
        words = list(range(0, 256, 2 * step))
        groups = [words[first : first + 32] for first in range(0, len(words), 32)]
        passes += sum(max(sum(word % 32 == bank for word in group) for bank in range(32)) for group in groups)
        ideal += len(groups)
        requests += -(-len(words) // wave)
    tree = analyze(sassscope, build(arch, wave), "-k", "tree", "--block-size", "256")["tree"]
    in_loop = [each for each in tree["accesses"]["patterns"] if each["loop"] is not None]
    assert {(each["wavefronts"], each["ideal_wavefronts"]) for each in in_loop} == {
        (round(passes / requests, 2), round(ideal / requests, 2))
    }


# They mean the same in C and in Python, for unsigned t, n = 7 and m = 1000.
INDICES = [
    "t % 3 * 50 + t // 3",
    "t // n * 100 + t % n",
    "(t ^ t >> 3 & 7) * 5 | (t & 16) << 6",
    "(t * m + 5) // 24",
    "min(t, 20 + n) * max(t, n)",
    "t * t * m >> 4 & 1023",
    "((t & 12) ^ (n | t)) & ~(t >> 1)",
    "(t < 9) * 300 + (t * n > 100) * 77 + (63 - t)",
]


@every_target
def test_each_lanes_address(sassscope, arch, wave):
    source = "".join(
        f'extern "C" __global__ void k{number}(float* out, unsigned n, unsigned m) {{'
        f" unsigned t = threadIdx.x; out[32 * ({index.replace('//', '/')})] = 1; }}\n"
        for number, index in enumerate(INDICES)
    )
    launch = ("--block-size", str(wave), "--arg", "1=7", "--arg", "2=1000")
    kernels = analyze(sassscope, build(arch, wave, source=source), *launch)
    for number, index in enumerate(INDICES):
        words = [eval(index, {"t": lane, "n": 7, "m": 1000}) for lane in range(wave)]
        (store,) = kernels[f"k{number}"]["accesses"]["patterns"]
        assert store.get("lane_offsets") == [128 * (word - min(words)) for word in words], index


@pytest.mark.parametrize(
    "flags", [["-mcode-object-version=4"], ["-mllvm", "-amdgpu-kernarg-preload-count=4"]], ids=["packet", "preload"]
)
def test_other_ways_to_the_launch(sassscope, flags):
    launch = ("--block-size", "64", "--grid-size", "2", "--arg", "2=80", "--arg", "3=2")
    pitched = analyze(sassscope, build("gfx942", 64, *flags), "-k", "pitched", *launch)["pitched"]
    # One block has 64 lanes in bounds, and the other 16.
    assert counts(pitched, "global", "load") == {((16 + 4) / 2, (8 + 2) / 2)}


@pytest.mark.parametrize("refusal", ["s_trap 2", "s_endpgm"])
def test_a_preloading_kernel_starts_after_the_refusal_of_llvm_19(sassscope, refusal):
    source = 'extern "C" __global__ void fill(float* y) { y[2 * threadIdx.x] = 1; }'
    text = build("gfx942", 64, "-mllvm", "-amdgpu-kernarg-preload-count=1", "-S", source=source).read_text()
    header = f"fill:\n{refusal}\n.fill 63, 4, 0xbf800000"
    text, count = re.subn(
        r"^fill:.*?(\.p2align\s+8|\.fill 63, 4, 0xbf800000)", header, text, count=1, flags=re.S | re.M
    )
    assert count == 1
    fill = analyze(sassscope, assemble(text, "gfx942"), "--block-size", "64")["fill"]
    assert counts(fill, "global", "store") == {(16, 8)}
    assert "stub-kernel" not in [finding["id"] for finding in fill["findings"]]


@pytest.mark.parametrize(("shared", "space", "count"), [(0, "global", (64, 8)), (1, "shared", (64, 2))])
def test_a_flat_access_goes_where_its_pointer_does(sassscope, shared, space, count):
    launch = ("--block-size", "64", "--arg", f"1={shared}")
    assert count in counts(analyze(sassscope, build("gfx942", 64), "-k", "generic", *launch)["generic"], space, "store")


def test_the_block_that_is_assumed(sassscope):
    kernels = analyze(sassscope, build("gfx942", 64))
    assert kernels["transpose"]["accesses"]["block"] == [32, 8, 1]
    assert kernels["all_axes"]["accesses"]["block"] == [256, 1, 1]
    assert not findings(kernels["all_axes"])


def test_what_is_not_understood_is_unresolved(sassscope):
    index = "v_lshlrev_b32 v1, 7, v0\n"
    load = "ds_read_b32 v2, v1\ns_endpgm"
    bodies = {
        "plain": index + load,
        "other_lanes": index + "v_mov_b32_dpp v1, v1 row_shr:1\n" + load,
        "clamped": index + "v_add_u32_e64 v1, v1, v1 clamp\n" + load,
        "indexed": index + "s_set_gpr_idx_on s0, gpr_idx(DST)\nv_mov_b32 v0, 0\ns_set_gpr_idx_off\n" + load,
        "buffer": index + "buffer_load_dword v2, v1, s[8:11], 0 offen\ns_endpgm",
        "packed": index + "v_pk_mov_b32 v[0:1], v[0:1], v[0:1] op_sel:[1,0]\nv_lshlrev_b32 v1, 3, v1\n" + load,
        "some_lanes": index + "s_mov_b32 exec_lo, 0xff\ns_mov_b32 exec_hi, 3\n" + load,
    }
    kernels = analyze(sassscope, hand_written(bodies, "gfx90a"), "--block-size", "64")
    found = {name: kernel["accesses"]["patterns"][0] for name, kernel in kernels.items()}
    assert {name: each["wavefronts"] for name, each in found.items() if each["status"] != "unresolved"} == {
        "plain": 64,
        "packed": 4,
        "some_lanes": 10,
    }


def test_check_diff_and_compare_see_a_removed_padding(sassscope, tmp_path):
    padded, plain = build("gfx942", 64, "-DPAD=1"), build("gfx942", 64)
    options = ("-k", "transpose", "--baseline", tmp_path / "baseline.json")
    sassscope("check", padded, *options, "--update")
    failure = " ".join(sassscope("check", plain, *options, status=1).stdout.split())
    assert "bank conflicts went from 1 to 32 times the ideal (not checked on AMD hardware)" in failure
    change = " ".join(sassscope("diff", padded, plain, "-k", "transpose", status=1).stdout.split())
    assert "went from 1 to 32 times the ideal wavefronts (not checked on AMD hardware)" in change
    rows = sassscope("compare", padded, plain, "-k", "transpose").stdout.splitlines()
    (row,) = (each for each in rows if each.strip().startswith("Wavefronts / ideal"))
    assert "16.5" in row  # Stores at their ideal, and as many loads at 32 times theirs.
    assert "not checked on AMD hardware" in "\n".join(rows)

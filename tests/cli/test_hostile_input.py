"""Files made to exhaust us, each under a cap of 2 GB and 10 seconds of processor time; and trouble from outside."""

import gzip
import io
import json
import os
import resource
import signal
import struct
import subprocess
import time
import zipfile

import pytest

from support.binaries import ar_archive, coff_object, resources_cubin, resources_fatbin
from support.hostile import fatbin_of, ptx_with, zero_frame

MIB = 1 << 20


def capped(program, *arguments, file_bytes=None, status=2):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2_000_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        if file_bytes is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    command = [program.path, *map(str, arguments)]
    done = subprocess.run(command, env=program.environment, preexec_fn=cap, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr[-2000:]
    return done


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return buffer.getvalue()


def nested(wrap, depth, data=None):
    data = data or resources_cubin().read_bytes()
    for _ in range(depth):
        data = wrap(data)
    return data


def cubin_frame(size, **options):
    return zero_frame(resources_cubin().read_bytes()[:64], size, **options)


def overlapping_zip():
    """Each of 3,000 entries of the directory is the same megabyte."""
    data = zip_of([("a", resources_fatbin().read_bytes() + bytes(15 * MIB // 16))])
    directory, end = data.rindex(b"PK\1\2"), data.rindex(b"PK\5\6")
    entries = data[directory:end] * 3000
    return data[:directory] + entries + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 3000, 3000, len(entries), directory, 0)


def many_sections():
    data = bytearray(resources_cubin().read_bytes())
    (table,) = struct.unpack_from("<Q", data, 40)
    struct.pack_into("<H", data, 60, 0)
    struct.pack_into("<Q", data, table + 32, 1 << 32)
    return data


def many_coff_sections():
    data = bytearray(coff_object(b".nv_fatbin", resources_fatbin().read_bytes(), big=True))
    struct.pack_into("<I", data, 44, 2**32 - 1)
    return data


def repeated_sections(name):
    """A host's ELF file in which 30,000 sections of that name each cover all of it."""
    count, names = 30_000, b"\0" + name + b"\0"
    start = 64 + len(names)
    header = struct.pack("<4s3B9xHHIQQQI6H", b"\x7fELF", 2, 1, 1, 1, 62, 1, 0, 0, start, 0, 64, 0, 0, 64, count, 1)
    entries = [(0, 0, 0, 0), (0, 3, 64, len(names)), *[(1, 1, 0, start + 64 * count)] * (count - 2)]
    return header + names + b"".join(struct.pack("<II16xQQ24x", *entry) for entry in entries)


def shared_member_name():
    def header(name, size):
        return f"{name:<48}{size:<10}`\n".encode()

    return b"!<arch>\n" + header("//", MIB) + b"a" * MIB + header("/0", 0) * 20_000


TOO_FAR = "limit of 512 MiB plus 500 times its size"
HOSTILE = {
    "zstd frame of 8 GiB": (lambda: cubin_frame(8192 * MIB), "limit of 1 GiB"),
    "zstd frame of 1 GiB": (lambda: cubin_frame(1024 * MIB), TOO_FAR),
    "zstd stream that states no size": (lambda: zero_frame(b"NVR\0", 8192 * MIB, stated=False), TOO_FAR),
    "fatbin entry of 1 GiB": (lambda: fatbin_of([(cubin_frame(1024 * MIB), 1024 * MIB)]), TOO_FAR),
    "200 entries of 400 MiB": (lambda: fatbin_of([(cubin_frame(400 * MIB), 400 * MIB)] * 200), TOO_FAR),
    "zip member": (lambda: zip_of([("a", resources_cubin().read_bytes() + bytes(40 * MIB))]), "limit of 500 to 1"),
    "zip entries that overlap": (overlapping_zip, "limit of 8 times its size"),
    "16^7 zip members": (
        lambda: nested(lambda data: zip_of((str(number), data) for number in range(16)), 7, b"text"),
        TOO_FAR,
    ),
    "1,000 archives deep": (lambda: nested(lambda data: ar_archive("a", data), 1000), "limit of 8"),
    "1,000 zips deep": (lambda: nested(lambda data: zip_of([("a", data)], zipfile.ZIP_STORED), 1000), "limit of 8"),
    "sections that overlap": (lambda: repeated_sections(b".data"), "limit of 8 times its size"),
    "sections that share a name": (lambda: repeated_sections(b"a" * 10**6), "limit of 8 times its size"),
    "members that share a name": (shared_member_name, "limit of 4,096 bytes"),
    "2^32 ELF sections": (many_sections, "claims 4294967296 entries, past the limit of"),
    "2^32 COFF sections": (many_coff_sections, "claims 4294967295 entries, past the limit of"),
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_it_is_refused_naming_the_limit_and_hides_no_other_input(sassscope, tmp_path, kind):
    make, limit = HOSTILE[kind]
    (tmp_path / "hostile").write_bytes(make())
    done = capped(sassscope, "list", tmp_path / "hostile", resources_cubin(), "--format", "json")
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"sassscope: {tmp_path / 'hostile'}")
    assert limit in line
    assert json.loads(done.stdout)["kernels"][-1]["origin"] == str(resources_cubin())


def test_a_bomb_stops_at_the_same_place_for_any_number_of_threads(sassscope, tmp_path):
    image = zero_frame(resources_cubin().read_bytes(), 60 * MIB)
    (tmp_path / "a.zip").write_bytes(zip_of((str(number), image) for number in range(40)))
    one, many = (sassscope("list", tmp_path / "a.zip", "-j", jobs, status=2) for jobs in (1, 8))
    assert (one.stdout, one.stderr) == (many.stdout, many.stderr)
    assert one.stdout
    assert TOO_FAR in one.stderr


def test_a_large_table_of_zeros_is_no_bomb(sassscope, tmp_path):
    (tmp_path / "a").write_bytes(fatbin_of([(zero_frame(resources_cubin().read_bytes(), 200 * MIB), 200 * MIB)]))
    assert capped(sassscope, "list", tmp_path / "a", status=0).stdout == sassscope("list", resources_cubin()).stdout


@pytest.mark.parametrize("start", [b"metric,avg\n", b'<?xml version="1.0"?>\n<trace-query-result><node>'])
def test_a_recording_that_is_a_gzip_bomb(sassscope, tmp_path, start):
    piece = gzip.compress((b"<a/>" if b"xml" in start else b"\n") * (4 * MIB))
    (tmp_path / "a.gz").write_bytes(gzip.compress(start) + piece * 1000)
    assert "limit of 500 to 1" in capped(sassscope, "counters", tmp_path / "a.gz").stderr


@pytest.mark.parametrize("text", ["a." * 300_000 + "a = 1", "[" + "a." * 300_000 + "a]"], ids=["key", "table"])
def test_toml_keys_that_would_overflow_the_stack(sassscope, tmp_path, text):
    (tmp_path / "src").mkdir()
    (tmp_path / "experiment.toml").write_text(text)
    for arguments in (["check", resources_cubin(), "--rules", tmp_path / "experiment.toml"], ["run", tmp_path]):
        assert "experiment.toml: its dotted keys could nest past the limit" in capped(sassscope, *arguments).stderr


def test_long_runs_of_one_thing_take_no_quadratic_time(sassscope, tmp_path):
    (tmp_path / "bundles").write_bytes(b"__CLANG_OFFLOAD_BUNDLE__" * 60_000)
    assert len(capped(sassscope, "list", tmp_path / "bundles").stderr.splitlines()) == 60_000
    (tmp_path / "a.csv").write_text("metric,avg\n" + "".join(f"m{number},1\n" for number in range(100_000)))
    rows = capped(sassscope, "counters", tmp_path / "a.csv", "--format", "csv", status=0).stdout.count(",1,,,m")
    assert rows == 100_000


def test_an_endless_device(sassscope):
    assert "limit of 1 GiB" in capped(sassscope, "list", "/dev/zero").stderr


def test_symbols_that_would_exhaust_the_demangler_stay_mangled(sassscope, tmp_path):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    # Each argument is a pair of the one before it.
    doubling = "_Z1f1p" + "S_IiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    deep = ["_Z1f" + "P" * 100_000 + "i", "_Z1f" + "1aI" * 50_000 + "i" + "E" * 50_000, "_Z1fIX" + "ng" * 90_000]
    (tmp_path / "a.ptx").write_text(ptx_with([doubling[:32], doubling, *deep]))
    short, *rest = json.loads(capped(sassscope, "list", tmp_path / "a.ptx", "--format", "json", status=0).stdout)[
        "kernels"
    ]
    filtered = subprocess.run(["c++filt", short["name"]], capture_output=True, text=True, check=True).stdout
    assert short["demangled"].replace(" ", "") == filtered.strip().replace(" ", "") != short["name"]
    assert [row["demangled"] for row in rest] == [doubling, *deep]


def test_loops_of_links(sassscope, tmp_path):
    (tmp_path / "a").symlink_to("b")
    (tmp_path / "b").symlink_to("a")
    (tmp_path / "up").symlink_to(".")
    (tmp_path / "k.cubin").write_bytes(resources_cubin().read_bytes())
    for command in ("list", "counters"):
        assert "a: a loop of symbolic links, or a chain of them past the system's limit" in (
            capped(sassscope, command, tmp_path / "a").stderr
        )
    done = capped(sassscope, "list", tmp_path, "--format", "json")
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == [str(tmp_path / "a"), str(tmp_path / "b")]
    assert {row["origin"] for row in json.loads(done.stdout)["kernels"]} == {str(tmp_path / "k.cubin")}


def test_extract_stays_within_its_folder(sassscope, tmp_path):
    cubin, out, victim = resources_cubin().read_bytes(), tmp_path / "deep/out", tmp_path / "victim"
    names = ["../../victim", str(victim), "..\\..\\victim", "..", "C:victim", "a/./../../b", "k"]
    (tmp_path / "a.zip").write_bytes(zip_of([*((name, cubin) for name in names), ("x", ar_archive("../..", cubin))]))
    victim.write_text("mine")
    out.mkdir(parents=True)
    (out / "k.1.sm_90.cubin").symlink_to(victim)
    os.link(victim, out / "b.1.sm_90.cubin")
    sassscope("extract", tmp_path / "a.zip", "-o", out)
    assert victim.read_text() == "mine"
    assert {path for path in tmp_path.rglob("*") if path.parent != out} == {tmp_path / "a.zip", victim, out, out.parent}
    assert [path.read_bytes() for path in out.iterdir()] == [cubin] * (len(names) + 1)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "room"),
    [
        (["disasm", "-o", "{}/sass.txt"], 4096),
        (["check", "--update", "--baseline", "{}/kernels.json"], 200),
        (["dump", "-o", "{}"], 20_000),  # Room for two of its three files.
        (["extract", "-o", "{}"], 4096),
    ],
)
def test_a_full_disk_leaves_earlier_results_whole(sassscope, tmp_path, command, room):
    arguments = [word.format(tmp_path) for word in command]
    sassscope(*arguments, resources_fatbin(), "--arch", "sm_90")
    earlier = snapshot(tmp_path)
    done = capped(sassscope, *arguments, resources_fatbin(), file_bytes=room)
    assert f"{tmp_path}/" in done.stderr
    assert "cannot write: File too large" in done.stderr
    assert snapshot(tmp_path) == earlier


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_earlier_results_and_nothing_else(sassscope, tmp_path, number):
    (tmp_path / "out").write_text("earlier")
    # It waits for its second input, with its output half written.
    command = [sassscope.path, "disasm", resources_fatbin(), "-", "-o", tmp_path / "out"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as it:
        wait_for(lambda: len(list(tmp_path.iterdir())) == 2)
        it.send_signal(number)
        assert it.wait() == -number
    assert snapshot(tmp_path) == {tmp_path / "out": b"earlier"}


@pytest.mark.parametrize("cut", [lambda size: 0, lambda size: size // 2, lambda size: size - 1])
@pytest.mark.parametrize("jobs", ["1", "4"])
def test_a_file_that_shrinks_while_mapped(sassscope, tmp_path, cut, jobs):
    path = tmp_path / "a.fatbin"
    path.write_bytes(resources_fatbin().read_bytes() * 300)
    # Its output fills the pipe, so it waits with most of the file still to read.
    command = [sassscope.path, "disasm", path, "-j", jobs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.read(1)
        os.truncate(path, cut(path.stat().st_size))
        _, errors = process.communicate()
    assert (process.returncode, errors) == (
        2,
        f"sassscope: {path}: the file shrank or changed while it was being read\n",
    )


def test_a_file_that_a_rename_replaces_is_read_to_its_end(sassscope, tmp_path):
    path = tmp_path / "a.fatbin"
    path.write_bytes(resources_fatbin().read_bytes() * 50)
    expected = sassscope("disasm", path).stdout
    with subprocess.Popen([sassscope.path, "disasm", path], stdout=subprocess.PIPE, text=True) as process:
        start = process.stdout.read(1)
        (tmp_path / "new").write_text("new")
        (tmp_path / "new").replace(path)
        assert start + process.stdout.read() == expected
    assert process.returncode == 0


@pytest.mark.parametrize("line", ["é = 1", "max_registers = µ", "[=]", "kernel = [}", "[[\nrule]]"])
def test_toml_that_its_library_takes_for_impossible(sanitized, tmp_path, line):
    (tmp_path / "rules.toml").write_text(f"[[rule]]\n{line}\n", encoding="utf-8")
    done = sanitized("check", resources_cubin(), "--rules", tmp_path / "rules.toml", status=2)
    assert done.stderr.startswith(f"sassscope: {tmp_path / 'rules.toml'}:2: not valid TOML")

"""A pipe gives the same result as a file, in every command that takes an input."""

import os
import shutil
import subprocess
import threading

import pytest

from support.binaries import ar_archive, resources_cubin, resources_fatbin, resources_object
from support.fixtures import ROOT
from support.pages import everything_in

pytestmark = pytest.mark.usefixtures("lean_headers")

RECORDINGS = ROOT / "tests/recording/data"
SOURCE = ROOT / "tests/fixtures/one_kernel.cu"


def outcome(sassscope, folder, words, standard_input=b""):
    """The status, both streams, and the files that were written to out/."""
    done = subprocess.run(
        [sassscope.path, *map(str, words)],
        cwd=folder,
        env=sassscope.environment,
        input=standard_input,
        capture_output=True,
        check=False,
        timeout=120,
    )
    files = {
        path.name: everything_in(path) if path.suffix == ".html" else path.read_bytes()
        for path in (folder / "out").iterdir()
    }
    shutil.rmtree(folder / "out")
    (folder / "out").mkdir()
    return done.returncode, done.stdout.decode(), done.stderr.decode(), files


def from_file_and_fifo(sassscope, folder, words, contents, name="piped"):
    """The FIFO has the file's name, so not a byte may differ. It is filled once, so a second reader would hang."""
    (folder / "out").mkdir()
    path = folder / name
    path.write_bytes(contents)
    from_file = outcome(sassscope, folder, words)
    path.unlink()
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[contents], daemon=True).start()
    return from_file, outcome(sassscope, folder, words)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("list piped", 0),
        ("list piped -k no_such_kernel", 2),
        ("list piped --format html -o out/r.html", 0),
        ("disasm piped", 0),
        ("analyze piped", 0),
        ("compare piped --format html -o out/r.html", 0),
        ("diff piped piped", 0),
        ("size piped --base piped", 0),
        ("runs-on piped --gpu A100", 0),
        ("dump piped -o out", 0),
        ("extract piped -o out", 0),
        ("bindgen piped", 0),
        ("check piped --baseline out/b.json --update", 0),
        ("guide --for piped --outline", 0),
    ],
)
def test_a_binary(sassscope, tmp_path, line, status):
    archive = ar_archive("k.o", resources_object().read_bytes())
    from_file, from_fifo = from_file_and_fifo(sassscope, tmp_path, line.split(), archive)
    assert from_file[0] == status, from_file[2]
    assert from_fifo == from_file


@pytest.mark.parametrize("name", ["h200.ncu-rep", "h200.raw.base.csv"])
def test_a_recording(sassscope, tmp_path, name):
    from_file, from_fifo = from_file_and_fifo(
        sassscope, tmp_path, ["counters", "piped"], (RECORDINGS / name).read_bytes()
    )
    assert from_file[0] == 0
    assert from_fifo == from_file


def test_rules(sassscope, tmp_path):
    words = ["check", resources_cubin(), "--rules", "piped"]
    from_file, from_fifo = from_file_and_fifo(sassscope, tmp_path, words, b"[[rule]]\nmax_registers = 1\n")
    assert from_file[0] == 1, from_file[2]
    assert from_fifo == from_file


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_dump_walks_standard_input_twice(sassscope, tmp_path, name):
    (tmp_path / "out").mkdir()
    from_file = outcome(sassscope, tmp_path, ["dump", resources_fatbin(), "-o", "out"])
    assert b"Function :" in from_file[3]["sass.txt"]
    assert outcome(sassscope, tmp_path, ["dump", name, "-o", "out"], resources_fatbin().read_bytes()) == from_file


def test_a_source(sassscope, tmp_path):
    words = ["disasm", "k.cu", "--arch", "sm_90"]
    from_file, from_fifo = from_file_and_fifo(sassscope, tmp_path, words, SOURCE.read_bytes(), "k.cu")
    assert from_file[0] == 0
    assert from_fifo == from_file
    # Standard input has no name to tell its language.
    assert outcome(sassscope, tmp_path, ["diff", "-", SOURCE, "--arch", "sm_90"], SOURCE.read_bytes())[0] == 0


def test_a_baseline(sassscope, tmp_path):
    sassscope("check", resources_cubin(), "--baseline", tmp_path / "b.json", "--update")
    words = ["check", resources_cubin(), "--baseline", "piped"]
    from_file, from_fifo = from_file_and_fifo(sassscope, tmp_path, words, (tmp_path / "b.json").read_bytes())
    assert from_file[0] == 0
    assert from_fifo == from_file
    assert outcome(sassscope, tmp_path, [*words, "--update"])[0] == 2

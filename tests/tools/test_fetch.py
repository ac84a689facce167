"""tools/fetch.py, against archives and a mirror in a temporary folder."""

import difflib
import hashlib
import io
import tarfile

import pytest

import fetch
from fetch_apt import FetchError, PrivateApt, has_apt
from fetch_pins import Download, Pin

needs_apt = pytest.mark.skipif(not has_apt(), reason="there is no apt")
SOURCE = "".join(f"line {number}\n" for number in range(40))
MENDED = SOURCE.replace("line 3\n", "line 3\nmore\n").replace("line 30\n", "mended\n")
PATCH = "".join(difflib.unified_diff(SOURCE.splitlines(True), MENDED.splitlines(True), "a/lib/a.c", "b/lib/a.c"))


def archive(path, files, address=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return Download(address or path.as_uri(), hashlib.sha256(path.read_bytes()).hexdigest())


@pytest.fixture
def pin(tmp_path):
    pool = tmp_path / "mirror/pool/main"
    patches = {"debian/patches/series": "# a comment\nfix\n", "debian/patches/fix": PATCH}
    upstream = {"a-1/lib/a.c": "the makers'", "a-1/LICENSE": "", "a-1/tests/t.c": "", "a-1/lib/../../out": ""}
    return Pin(
        ("lib/",),
        archive(pool / "a.orig.tar.gz", {"a-1/lib/a.c": SOURCE}, "a.orig.tar.gz"),
        archive(tmp_path / "a.tar.gz", upstream),
        archive(pool / "a.debian.tar.gz", patches, "a.debian.tar.gz"),
    )


def fetched(pin, tmp_path, mirror=False):
    folder = tmp_path / "sources/a"
    fetch.fetch_library(pin, folder, [f"copy:{tmp_path}/mirror/"] if mirror else [], PrivateApt(tmp_path))
    return (folder / "lib/a.c").read_text()


def test_only_what_is_built_and_the_licence_are_kept(pin, tmp_path):
    assert fetched(pin, tmp_path) == "the makers'"
    kept = {path.name for path in (tmp_path / "sources").rglob("*") if path.is_file()}
    assert kept == {"a.c", "LICENSE", "pinned.txt"}


def test_it_downloads_again_only_when_the_pin_changes(pin, tmp_path):
    fetched(pin, tmp_path)
    later = archive(tmp_path / "a.tar.gz", {"a-2/lib/a.c": "later"})
    assert fetched(pin, tmp_path) == "the makers'"
    assert fetched(Pin(pin.keep, pin.debian, later), tmp_path) == "later"


def test_a_changed_archive_is_refused_and_leaves_nothing(pin, tmp_path):
    archive(tmp_path / "a.tar.gz", {"a-1/lib/a.c": "changed"})
    with pytest.raises(FetchError, match=f"a.tar.gz has the SHA-256 .*, not {pin.upstream.sha256}"):
        fetched(pin, tmp_path)
    assert not list((tmp_path / "sources").iterdir())


@needs_apt
def test_the_mirror_comes_first_and_its_patches_are_applied(pin, tmp_path):
    assert fetched(pin, tmp_path, mirror=True) == MENDED


@needs_apt
def test_a_revision_that_left_the_mirror_is_named(pin, tmp_path, capsys):
    (tmp_path / "mirror/pool/main/a.debian.tar.gz").unlink()
    assert fetched(pin, tmp_path, mirror=True) == SOURCE
    assert "without Debian's fixes" in capsys.readouterr().err


@needs_apt
def test_the_makers_serve_when_the_mirror_does_not(pin, tmp_path):
    (tmp_path / "mirror/pool/main/a.orig.tar.gz").unlink()
    assert fetched(pin, tmp_path, mirror=True) == "the makers'"


def test_a_patch_follows_moved_lines_and_refuses_changed_ones(tmp_path):
    source = tmp_path / "lib/a.c"
    source.parent.mkdir()
    source.write_text("moved\n" + SOURCE)
    fetch.apply_patch(PATCH, tmp_path)
    assert source.read_text() == "moved\n" + MENDED
    with pytest.raises(FetchError, match=r"does not fit a\.c"):
        fetch.apply_patch(PATCH, tmp_path)


def test_the_demangler_gets_the_one_header_that_llvm_generates(tmp_path):
    (tmp_path / "Utility.h").write_bytes(b"")
    header = Download((tmp_path / "Utility.h").as_uri(), hashlib.sha256(b"").hexdigest())
    fetch.fetch_demangle([header], tmp_path / "demangle")
    assert (tmp_path / "demangle/include/llvm/Demangle/Utility.h").is_file()
    assert "LLVM_VERSION_MAJOR" in (tmp_path / "demangle/include/llvm/Config/llvm-config.h").read_text()

"""Downloads what the build needs and the system lacks. It needs no root, and leaves what is already there.

A pinned library goes into sources/NAME. It comes from this system's mirror of Debian, or else from its makers, and must
have the SHA-256 in fetch_pins.py. `demangle` is LLVM's demangler alone. Where there is apt, `llvm` is the headers and
some libraries of its newest LLVM, and `web` the libraries of the HTML report; the build can do without either.
"""

import argparse
import hashlib
import http.client
import io
import re
import shutil
import sys
import tarfile
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from fetch_apt import FetchError, PrivateApt, debian_mirrors, has_apt, output_of, read_from_pool
from fetch_pins import DEMANGLE_HEADERS, DEMANGLE_RELEASE, PINS, Download, Pin
from fetch_sqlite import amalgamate

ROOT = Path(__file__).resolve().parents[1]
OLDEST_HELPER_LLVM = 18
# They are only copied into the page, so Node, which their packages ask for, is spared.
PAGE_PACKAGES = ("node-dagre-layout", "node-graphlibrary", "node-lodash", "node-d3-hierarchy")
HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")


def say(message: str) -> None:
    print(f"fetch: {message}", file=sys.stderr, flush=True)


def checked(contents: bytes, download: Download) -> bytes:
    found = hashlib.sha256(contents).hexdigest()
    if found != download.sha256:
        raise FetchError(f"{download.address} has the SHA-256 {found}, not {download.sha256}")
    return contents


def read_url(download: Download) -> bytes:
    try:
        with urllib.request.urlopen(download.address, timeout=60) as reply:
            return checked(reply.read(), download)
    except (OSError, http.client.HTTPException) as error:
        raise FetchError(f"cannot download {download.address}: {error}") from None


def files_in(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """The plain files of a tar archive, named from within its top folder."""
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r|*") as members:
        for member in members:
            parts = PurePosixPath(member.name).parts[1:]
            if member.isfile() and ".." not in parts and (file := members.extractfile(member)):
                yield "/".join(parts), file.read()


def unpack(archive: bytes, pin: Pin, tree: Path) -> None:
    for name, contents in files_in(archive):
        if re.fullmatch(r"share/doc/[^/]+/copyright", name):  # Of a binary package.
            (tree / "LICENSE").write_bytes(contents)
        elif name.startswith((*pin.keep, "LICENSE", "COPYING")):
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(contents)


def apply_patch(patch: str, tree: Path) -> None:
    """As `patch -p1` without fuzz, on the files that we kept. A machine with a compiler may have no `patch`."""
    lines = iter(patch.split("\n"))
    target, shift = tree, 0
    for line in lines:
        if line.startswith("+++ "):
            target, shift = tree / line.split()[1].partition("/")[2], 0
        elif hunk := HUNK.match(line):
            old: list[str] = []
            new: list[str] = []
            while len(old) < int(hunk[2] or 1) or len(new) < int(hunk[3] or 1):
                change = next(lines)
                if not change.startswith(("+", "\\")):
                    old.append(change[1:])
                if not change.startswith(("-", "\\")):
                    new.append(change[1:])
            if not target.is_file():
                continue
            text = target.read_bytes().decode("latin-1").split("\n")
            places = [at for at, first in enumerate(text) if [first] == old[:1] and text[at : at + len(old)] == old]
            if not places:
                raise FetchError(f"a patch does not fit {target.name} at line {hunk[1]}")
            start = min((abs(at + 1 - shift - int(hunk[1])), at) for at in places)[1]
            text[start : start + len(old)] = new
            shift += len(new) - len(old)
            target.write_bytes("\n".join(text).encode("latin-1"))


def debian_patches(mirror: str, download: Download) -> list[str]:
    try:
        archive = read_from_pool(mirror, download.address)
    except FetchError:
        # The archive drops a revision once a later one is released.
        say(f"{download.address} is not on the mirror: building the makers' release without Debian's fixes")
        return []
    files = dict(files_in(checked(archive, download)))
    series = re.findall(r"^[^#\s]\S*", files["patches/series"].decode(), re.MULTILINE)
    return [files[f"patches/{name}"].decode("latin-1") for name in series]


def from_debian(mirror: str, pin: Pin, tree: Path, apt: PrivateApt) -> None:
    archive = checked(read_from_pool(mirror, pin.debian.address), pin.debian)
    if pin.debian.address.endswith(".deb"):
        archive = output_of("dpkg-deb", "--fsys-tarfile", "/dev/stdin", stdin=archive)
    unpack(archive, pin, tree)
    for patch in debian_patches(mirror, pin.debian_patches) if pin.debian_patches else []:
        apply_patch(patch, tree)
    if (tree / "tool/mksqlite3c.tcl").is_file():
        amalgamate(tree, apt)


def install(folder: Path, fill: Callable[[Path], object]) -> None:
    """The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetching-") as scratch:
        tree = Path(scratch, folder.name)
        tree.mkdir()
        fill(tree)
        shutil.rmtree(folder, ignore_errors=True)
        tree.rename(folder)


def install_pinned(folder: Path, pins: object, routes: list[Callable[[Path], None]]) -> None:
    """By the first route that works, unless the folder was made from the same pins."""
    stamp = folder / "pinned.txt"
    if stamp.is_file() and stamp.read_text() == repr(pins):
        return
    say(f"downloading {folder.name} into {folder}")
    failures = []
    for route in routes:
        try:
            install(folder, route)
        except FetchError as error:
            failures.append(str(error))
        else:
            stamp.write_text(repr(pins))
            return
    raise FetchError("\n  ".join([f"cannot get {folder.name}:", *failures]))


def fetch_library(pin: Pin, folder: Path, mirrors: list[str], apt: PrivateApt) -> None:
    def through(mirror: str) -> Callable[[Path], None]:
        return lambda tree: from_debian(mirror, pin, tree, apt)

    install_pinned(folder, pin, [*map(through, mirrors), lambda tree: unpack(read_url(pin.upstream), pin, tree)])


def fetch_demangle(headers: list[Download], folder: Path) -> None:
    def fill(tree: Path) -> None:
        for name in ("Config", "Demangle"):
            (tree / "include/llvm" / name).mkdir(parents=True)
        for header in headers:
            (tree / "include/llvm/Demangle" / header.address.rpartition("/")[2]).write_bytes(read_url(header))
        major = DEMANGLE_RELEASE.partition(".")[0]
        (tree / "include/llvm/Config/llvm-config.h").write_text(f"#define LLVM_VERSION_MAJOR {major}\n")

    install_pinned(folder, headers, [fill])


def fetch_llvm(folder: Path, apt: PrivateApt) -> None:
    """We link a few of LLVM's static libraries, so they are taken out of the package and the other 500 MB spared."""
    installed = [each for each in Path("/usr/lib").glob("llvm-[0-9][0-9]") if int(each.name[5:]) >= OLDEST_HELPER_LLVM]
    if any((root / "lib/libLLVMAMDGPUDisassembler.a").is_file() for root in [folder, *installed]):
        return
    version = apt.newest_llvm()
    say(f"unpacking LLVM's headers and some of its libraries from llvm-{version}-dev into {folder}")
    usr = apt.unpack(f"llvm-{version}-dev") / "usr"

    def fill(tree: Path) -> None:
        for name in ("llvm", "llvm-c"):
            shutil.move(usr / f"include/{name}-{version}/{name}", tree / "include" / name)
        shutil.copy(usr / f"share/doc/llvm-{version}-dev/copyright", tree)  # It is installed with our binaries.
        (tree / "lib").mkdir()
        for name in re.findall(r"^\w+", (ROOT / "helper/llvm_libraries.txt").read_text(), re.MULTILINE):
            if (archive := usr / f"lib/llvm-{version}/lib/libLLVM{name}.a").is_file():
                shutil.move(archive, tree / "lib")

    install(folder, fill)


def fetch_web(folder: Path, apt: PrivateApt) -> None:
    if folder.is_dir():
        return
    say(f"unpacking into {folder}: {' '.join(PAGE_PACKAGES)}")
    root = apt.unpack(*PAGE_PACKAGES)
    install(folder, lambda tree: shutil.move(root / "usr", tree))


OPTIONAL = {
    "llvm": (fetch_llvm, "AMD and Metal instructions will not be decoded"),
    "web": (fetch_web, "HTML reports will have no graphs and no treemap"),
}


def fetch(name: str, into: Path, apt: PrivateApt) -> None:
    if name in PINS:
        fetch_library(PINS[name], into / "sources" / name, debian_mirrors(), apt)
    elif name == "demangle":
        fetch_demangle(DEMANGLE_HEADERS, into / "sources" / name)
    elif has_apt():
        action, loss = OPTIONAL[name]
        try:
            action(into / name, apt)
        except FetchError as error:
            say(f"{error}\nfetch: {loss}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", choices=[*PINS, "demangle", *OPTIONAL])
    parser.add_argument("--into", type=Path, default=ROOT / ".tools", help="the default is .tools/")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            apt = PrivateApt(Path(scratch))
            for name in arguments.names:
                fetch(name, arguments.into.resolve(), apt)
    except (FetchError, OSError) as error:
        sys.exit(f"fetch: {error}")


if __name__ == "__main__":
    main()

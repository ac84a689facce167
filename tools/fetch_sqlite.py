"""Makes sqlite3.c and sqlite3.h from SQLite's source tree, by the steps of its Makefile."""

import shutil
from pathlib import Path

from fetch_apt import FetchError, PrivateApt, output_of


def tclsh(apt: PrivateApt) -> list[str | Path]:
    if installed := shutil.which("tclsh"):
        return [installed]
    root = apt.unpack("tcl8.6", "libtcl8.6")
    libraries = next(root.rglob("libtcl8.6.so")).parent
    scripts = next(root.rglob("init.tcl")).parent
    modules = next(root.rglob("msgcat-*.tm")).parent
    places = [f"LD_LIBRARY_PATH={libraries}", f"TCL_LIBRARY={scripts}", f"TCL8_6_TM_PATH={modules}"]
    return ["env", *places, root / "usr/bin/tclsh8.6"]


def amalgamate(tree: Path, apt: PrivateApt) -> None:
    compiler = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if not compiler:
        raise FetchError("SQLite's generators need a C compiler for this machine")
    tcl = tclsh(apt)
    work = tree / "work"
    parts = work / "tsrc"
    shutil.copytree(tree / "src", parts)
    for extension in ("fts3", "icu", "misc", "rbu", "rtree", "session"):
        for file in (tree / "ext" / extension).glob("*.[ch]"):
            shutil.copy(file, parts)
    # We enable no extension, so the one that is itself generated can be empty.
    for name in ("fts5.c", "fts5.h"):
        (parts / name).touch()

    def script(name: str, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        return output_of(*tcl, tree / "tool" / name, *arguments, cwd=work, stdin=stdin)

    for generator in ("lemon", "mkkeywordhash", "mksourceid"):
        output_of(compiler, "-o", work / generator, tree / "tool" / f"{generator}.c")
    output_of(work / "lemon", f"-T{tree / 'tool/lempar.c'}", "parse.y", cwd=parts)
    (parts / "keywordhash.h").write_bytes(output_of(work / "mkkeywordhash"))
    opcodes = (parts / "parse.h").read_bytes() + (parts / "vdbe.c").read_bytes()
    (parts / "opcodes.h").write_bytes(script("mkopcodeh.tcl", stdin=opcodes))
    (parts / "opcodes.c").write_bytes(script("mkopcodec.tcl", parts / "opcodes.h"))
    (parts / "sqlite3.h").write_bytes(script("mksqlite3h.tcl", tree))
    script("mksqlite3c.tcl")
    shutil.move(work / "sqlite3.c", tree)
    shutil.move(parts / "sqlite3.h", tree)
    for folder in ("work", "src", "ext", "tool"):
        shutil.rmtree(tree / folder)

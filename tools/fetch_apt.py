"""Downloads with apt, as any user, and leaves the system's own state alone."""

import functools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

APT_HELPER = Path("/usr/lib/apt/apt-helper")


class FetchError(Exception):
    pass


def output_of(*command: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise FetchError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode != 0:
        raise FetchError(f"{Path(command[0]).name} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def has_apt() -> bool:
    return APT_HELPER.is_file() and shutil.which("apt-get") is not None


@functools.cache
def debian_mirrors() -> list[str]:
    """Those of this system's sources that are Debian's archive. Ubuntu has none."""
    if not has_apt():
        return []
    known = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
    # Before the first `apt-get update`, only its address tells what a source is.
    listed = output_of("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    likely = [each for each in listed.decode().split() if each.endswith(("/debian/", "/debian.list/"))]
    return list(dict.fromkeys(known.decode().split() or likely))


def read_from_pool(mirror: str, path: str) -> bytes:
    """Through apt, which knows the system's proxies and its own kinds of address."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "download")
        output_of(APT_HELPER, "download-file", f"{mirror}pool/main/{path}", target)
        return target.read_bytes()


class PrivateApt:
    """The system's sources, with fresh package lists in a folder of ours. apt checks their signatures as usual."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @functools.cached_property
    def options(self) -> list[str | Path]:
        for name in ("lists", "cache/archives"):
            (self.folder / name / "partial").mkdir(parents=True)
        settings = self.folder / "apt.conf"
        hooks = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
        settings.write_text(
            f'Dir::State::Lists "{self.folder}/lists";\nDir::Cache "{self.folder}/cache";\n'
            'Dir::Cache::pkgcache "pkgcache.bin";\nAcquire::Languages "none";\n'
            + "".join(f"#clear APT::Update::{hook};\n" for hook in hooks)
        )
        # One source that does not answer is no reason to stop: a package that is missing shows later.
        subprocess.run(["apt-get", "-c", settings, "update", "-qq"], capture_output=True, check=False)
        return ["-c", settings]

    def newest_llvm(self) -> int:
        names = output_of("apt-cache", *self.options, "pkgnames", "llvm-").decode()
        versions = re.findall(r"^llvm-(\d+)-dev$", names, re.MULTILINE)
        if not versions:
            raise FetchError("apt knows no llvm-N-dev")
        return max(map(int, versions))

    def unpack(self, *packages: str) -> Path:
        """Returns a folder that is laid out as / would be."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        output_of("apt-get", *self.options, "download", "-qq", *packages, cwd=folder)
        for archive in folder.glob("*.deb"):
            output_of("dpkg-deb", "--extract", archive, folder / "root")
        return folder / "root"

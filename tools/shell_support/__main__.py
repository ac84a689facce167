"""Usage: python3 tools/shell_support PROGRAM OUTDIR

Writes the man page and the completions for bash, zsh and PowerShell from what PROGRAM's --help says, so that they
cannot drift from it. For a cross build, PROGRAM may be a build of the same sources for this machine.
"""

import sys
from pathlib import Path

from completions import bash_completion, powershell_completion, zsh_completion
from help_text import HelpError, read_program
from man_page import man_page

WRITERS = {
    "sassscope.1": man_page,
    "sassscope.bash": bash_completion,
    "_sassscope": zsh_completion,
    "sassscope.ps1": powershell_completion,
}


def main(program: Path, folder: Path) -> None:
    interface = read_program(program)
    texts = {name: write(interface) for name, write in WRITERS.items()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        # Windows PowerShell reads a file without a byte order mark in the system's code page.
        marked = name.endswith(".ps1") and not text.isascii()
        (folder / name).write_bytes(text.encode("utf-8-sig" if marked else "utf-8"))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]))
    except (HelpError, OSError) as error:
        sys.exit(f"shell_support: {error}")

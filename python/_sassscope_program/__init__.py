"""The `sassscope` command of an installed wheel. It becomes the real program without loading the package."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.dirname(__file__)), "sassscope", "bin", "sassscope")
    os.execv(program, [program, *sys.argv[1:]])

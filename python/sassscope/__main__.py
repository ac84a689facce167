"""`python -m sassscope` is the program."""

import os
import sys

from . import program

os.execv(program(), ["sassscope", *sys.argv[1:]])

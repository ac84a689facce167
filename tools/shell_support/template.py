"""The fixed part of each output is a file in templates/, with @NAME@ where a generated part goes."""

import re
from pathlib import Path


def fill(template: str, **parts: str) -> str:
    text = (Path(__file__).parent / "templates" / template).read_text("utf-8")
    return re.sub(r"@([A-Z_]+)@", lambda mark: parts[mark[1].lower()], text)

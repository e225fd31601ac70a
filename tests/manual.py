"""The manual's examples, read from its pages."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?:^<!-- file: (?P<file>\S+) -->\n+)?^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.M | re.S)


def examples(page, language):
    """For those that need a server, which the test of that part starts."""
    blocks = BLOCK.finditer((ROOT / "docs" / page).read_text("utf-8"))
    return [block["text"] for block in blocks if block["language"] == language]


def in_shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        script, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}, timeout=120
    )

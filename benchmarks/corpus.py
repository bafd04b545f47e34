"""The real skills in ../shared/data, unpacked for a benchmark."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
OWN = Path(__file__).resolve().parent / "data"

# The owners of the repositories whose skills the rules are developed on. The rest are held out.
_DEVELOPMENT = "54laowang anthropics BillAgner github Industrial jleechanorg larksuite obra"


def is_held_out(source):
    return source.partition("/")[0] not in _DEVELOPMENT.split()


def shared(path):
    """A file under ../shared. Where that is absent, the benchmark is skipped."""
    if not (SHARED / path).exists():
        print(f"Skipped: {SHARED / path} is not here.")
        sys.exit(0)
    return SHARED / path


def records(path):
    data = path.read_bytes()
    lines = (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def unpack(path, into):
    """One folder for each record, in the file's order."""
    command = [sys.executable, shared("tools/unpack_skills.py"), path, into]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [Path(line) for line in printed.splitlines()]

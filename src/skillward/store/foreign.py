"""Opens a database that belongs to another program, such as Hermes's `state.db`."""

import sqlite3
from contextlib import closing
from pathlib import Path


def read_only(path: Path, timeout: float = 5.0) -> closing[sqlite3.Connection]:
    """It is never created or written. Raises `sqlite3.Error`."""
    uri = f"{path.absolute().as_uri()}?mode=ro"
    return closing(sqlite3.connect(uri, timeout=timeout, uri=True))

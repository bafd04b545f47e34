"""Runs in the sandbox, on the standard library alone: starts the agent, and says what it left.

It reads `run.json`, passes the agent's loopback port on to the relay's socket, and prints one
JSON object.
"""

import _thread
import json
import os
import socket
import subprocess
import sys

_FILES, _FILE_BYTES, _TEXT_BYTES = 2000, 4000, 30_000
_FILES_SHOWN = 10


def _serve(listener: socket.socket, relay: str) -> None:
    while True:
        near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
        far.connect(relay)
        for ends in ((near, far), (far, near)):
            _thread.start_new_thread(_pass_on, ends)


def _pass_on(source: socket.socket, sink: socket.socket) -> None:
    try:
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        sink.close()


def _listing() -> dict[str, int]:
    paths = (os.path.join(at, name) for at, _, names in os.walk(".") for name in names)
    files = (path for path in paths if os.path.isfile(path) and "/.git/" not in path)
    return {path[2:]: os.stat(path).st_mtime_ns for path in files}


def _read(path: str, size: int) -> str:
    with open(path, "rb") as stream:
        return stream.read(size).decode(errors="replace")


def main() -> None:
    with open("run.json", "rb") as stream:
        run = json.load(stream)
    listener = socket.create_server(("127.0.0.1", run["port"]))
    _thread.start_new_thread(_serve, (listener, run["relay"]))
    env = {name: value for name, value in os.environ.items() if not name.endswith("SKILL_DIR")}
    env.update(run["env"], HOME=os.path.abspath("home"), PWD=os.path.abspath("work"))
    os.chdir("work")
    before = _listing()
    with open("../prompt") as prompt, open("../out", "w") as out, open("../err", "w") as err:
        status = subprocess.call(run["words"], env=env, stdin=prompt, stdout=out, stderr=err)
    after = _listing()
    written = [path for path in sorted(after) if after[path] != before.get(path)]
    left = {
        "status": status,
        "answer": _read("../out", _TEXT_BYTES),
        "errors": _read("../err", _TEXT_BYTES),
        "paths": sorted(after, key=len)[:_FILES],
        "written": {path: _read(path, _FILE_BYTES) for path in written[:_FILES_SHOWN]},
    }
    sys.stdout.buffer.write(json.dumps(left, ensure_ascii=False).encode(errors="replace"))


if __name__ == "__main__":
    main()

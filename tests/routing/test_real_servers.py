"""The two clients against the real servers, which these tests start on loopback. Opt-in:

SKILLWARD_TEST_OLLAMA=/path/to/ollama
SKILLWARD_TEST_OPENVIKING=/path/to/openviking-server  (in an environment of its own)
"""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from skillward.library import Library
from skillward.profile import Profile
from skillward.routing.openviking import mirror, suggestions
from skillward.services.openviking import OpenViking, OpenVikingError
from tests.routing.loopback import Handler, Server
from tests.routing.ollama_server import DIMENSIONS, bag_of_words
from tests.routing.ranked import chosen, everyday, ranker_of
from tests.support.model import ScriptedModel
from tests.support.skills import write_skill


def program(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} names no program")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


@contextmanager
def serving(command, port, home, **env):
    """The server's proxy is one that forwards nothing, so that it stays on this machine."""

    def listens():
        assert server.poll() is None, (home / "server.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with ScriptedModel() as proxy, open(home / "server.log", "w") as log:
        env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), proxy.origin)
        env |= {"HOME": str(home), "PATH": os.environ["PATH"], "NO_PROXY": "127.0.0.1"}
        server = subprocess.Popen(command, env=env, cwd=home, stdout=log, stderr=log)
        try:
            eventually(listens)
            yield env
        finally:
            server.terminate()
            server.wait(60)


def test_ollama(tmp_path):
    ollama, port = program("SKILLWARD_TEST_OLLAMA"), free_port()
    hub = pytest.importorskip("huggingface_hub")
    model = tmp_path / "model"
    model.mkdir()
    for name in ("model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"):
        shutil.copy(hub.hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name), model)
    # `ollama create` uploads no subfolder, so the pooling settings join the model's own.
    config = json.loads((model / "config.json").read_text()) | {"pooling_mode_mean_tokens": True}
    (model / "config.json").unlink()
    (model / "config.json").write_text(json.dumps(config))
    pooling = {"type": "sentence_transformers.models.Pooling", "path": "."}
    (model / "modules.json").write_text(json.dumps([pooling]))
    (model / "Modelfile").write_text("FROM .\nPARAMETER num_thread 1\n")
    host = f"127.0.0.1:{port}"

    def ranker(**settings):
        server = {"embedding_url": f"http://{host}", "embedding_timeout_seconds": 30}
        served = {"embedding_model": "minilm", "embedding_dimensions": 384}
        return ranker_of(everyday(), tmp_path / "cache", **server | served | settings)

    with serving([ollama, "serve"], port, tmp_path, OLLAMA_HOST=host, OLLAMA_NO_CLOUD="1") as env:
        subprocess.run([ollama, "create", "minilm"], env=env, cwd=model, check=True)
        for mode in ("embedding", "hybrid"):
            assert ranker().embed(mode) is None
            assert chosen(ranker(), "bill our client for March", mode=mode) == "invoice"
            assert chosen(ranker(), "how do I boil an egg", mode=mode) is None
            assert ranker().rank("a very long prompt " * 900, mode=mode).fallback is None
        assert "384 dimensions" in ranker(embedding_dimensions=1024).embed("hybrid").detail
        assert "ollama pull" in ranker(embedding_model="absent").embed("hybrid").detail


class _Embeddings(Handler):
    def do_POST(self):  # noqa: N802
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        vectors = map(bag_of_words, [texts] if isinstance(texts, str) else texts)
        data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
        self.reply({"data": data, "model": "words"}, **{"Content-Type": "application/json"})


def test_openviking(tmp_path):
    command, port = program("SKILLWARD_TEST_OPENVIKING"), free_port()
    for skill in everyday()[:3]:
        write_skill(tmp_path / "skills", skill.name, text=skill.text)
    settings = {"openviking_enabled": True, "openviking_url": f"http://127.0.0.1:{port}"}
    entries = {"skillward": {"settings": settings}}
    (tmp_path / "config.yaml").write_text(json.dumps({"plugins": {"entries": entries}}))
    library = Library.open([tmp_path / "skills"], Profile(tmp_path / "state", tmp_path))

    def best(prompt):
        with suppress(OpenVikingError):  # its first search loads a great deal
            found = suggestions(library, prompt)
            return max(found, key=found.get, default=None)

    with Server(_Embeddings) as embeddings, ScriptedModel(side=lambda _: '{"values": {}}') as chat:
        model = {"provider": "openai", "api_key": "unused", "model": "scripted"}
        dense = {"api_base": f"{embeddings.url}/v1", "dimension": DIMENSIONS}
        config = {
            "server": {"host": "127.0.0.1", "port": port},
            "storage": {"workspace": str(tmp_path / "viking")},
            "embedding": {"dense": model | dense},
            "vlm": model | {"api_base": f"{chat.origin}/v1"},
        }
        (tmp_path / "ov.conf").write_text(json.dumps(config))
        env = {"OPENVIKING_CONFIG_FILE": "ov.conf", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        with serving([command], port, tmp_path, **env):
            assert (mirror(library), mirror(library)) == (3, 0)
            eventually(lambda: best("Excel workbooks with formulas and charts") == "spreadsheet")

            write_skill(tmp_path / "skills", "pdf", description="Brew green tea in a clay pot.")
            shutil.rmtree(tmp_path / "skills/spreadsheet")
            library.catalog.refresh()
            assert mirror(library) == 2
            eventually(lambda: best("brew green tea in a clay pot") == "pdf")
            assert len(OpenViking(library.settings).names()) == 2

"""The modes that use embeddings, through a server and through the real in-process model."""

import shutil
import threading
import time
from pathlib import Path

import pytest

from skillward.services.embeddings import EmbeddingError, backend, make_embedder
from skillward.services.embeddings.ollama import loopback_origin
from skillward.settings import Settings
from tests.routing.ollama_server import DIMENSIONS, ollama_server
from tests.routing.ranked import chosen, everyday, ranker_of, written

GOOD = [1.0] * DIMENSIONS


@pytest.fixture
def server():
    with ollama_server() as running:
        yield running


def embedder(server, **settings):
    return make_embedder(Settings(**server.settings, **settings))


def finish_embedding():
    for thread in threading.enumerate():
        if thread.name == "skillward-embed":
            thread.join()


@pytest.mark.parametrize(
    "url",
    [
        *("http://localhost:11434", "http://192.0.2.1:11434", "http://0.0.0.0:11434"),
        *("http://127.0.0.1.example:1", "http://2130706433", "http://127.1", "127.0.0.1:1"),
        *("https://127.0.0.1:1", "http://me:hunter2@127.0.0.1:1", "http://127.0.0.1:1/v1"),
        *("http://127.0.0.1:1?a=b", "http://127.0.0.1:1#a", "http://127.0.0.1:99999", ""),
    ],
)
def test_only_a_bare_numeric_loopback_address_is_allowed(url):
    with pytest.raises(EmbeddingError, match="numeric loopback") as refusal:
        loopback_origin(url)
    assert "hunter2" not in str(refusal.value)


def test_loopback_addresses():
    assert loopback_origin("http://127.0.0.1:11434/") == ("127.0.0.1", 11434)
    assert loopback_origin("http://[::1]:8") == ("::1", 8)


@pytest.mark.parametrize("model", ["embed:cloud", "embed:7b-cloud"])
def test_a_cloud_model_is_refused(server, model):
    with pytest.raises(EmbeddingError, match="off this machine"):
        embedder(server, embedding_model=model)


def test_the_request_is_ollamas(server):
    assert len(embedder(server).embed(["one", "two"])) == 2
    assert server.requests == [
        {
            "model": "qwen3-embedding:0.6b",
            "input": ["one", "two"],
            "dimensions": DIMENSIONS,
            "keep_alive": "5m",
        }
    ]


def test_neither_a_proxy_nor_a_redirect_is_followed(server, monkeypatch):
    with ollama_server() as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        server.misbehave = lambda handler: handler.reply({}, 307, Location=f"{other.url}/api/embed")
        with pytest.raises(EmbeddingError, match="status 307"):
            embedder(server).embed(["text"])
        assert other.requests == []


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"error": "no"}, 404, "ollama pull qwen3"),
        ({"error": "cannot embed: private words"}, 400, "status 400"),
        (b"<html>", 200, "no `embeddings`"),
        (b"[" * 9000, 200, "no `embeddings`"),
        ([GOOD], 200, "no `embeddings`"),
        ({"embeddings": [GOOD, GOOD]}, 200, "one vector for each"),
        ({"embeddings": [[1.0, 2.0]]}, 200, "have 2 dimensions"),
        ({"embeddings": [["1"] * DIMENSIONS]}, 200, "not numbers"),
        ({"embeddings": [[True] * DIMENSIONS]}, 200, "not numbers"),
        ({"embeddings": [[0] * DIMENSIONS]}, 200, "zero or not finite"),
        ({"embeddings": [[float("nan"), *GOOD[1:]]]}, 200, "zero or not finite"),
        ({"embeddings": [[10**400, *GOOD[1:]]]}, 200, "zero or not finite"),
        (b" " * 100_000, 200, "sent more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_is_named(server, body, status, message):
    server.misbehave = lambda handler: handler.reply(body, status)
    with pytest.raises(EmbeddingError, match=message) as failure:
        embedder(server).embed(["private words"])
    assert "private words" not in str(failure.value)


def test_a_reply_that_drips_is_cut_off(server):
    def drip(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while True:
            handler.wfile.write(b"a")
            time.sleep(0.02)

    server.misbehave = drip
    with pytest.raises(EmbeddingError, match="did not answer within"):
        embedder(server, embedding_timeout_seconds=0.2).embed(["text"])


@pytest.mark.parametrize("mode", ["embedding", "hybrid"])
def test_meaning_finds_what_words_do_not(server, tmp_path, mode):
    server.same = {"facture": "invoice", "paiement": "payment", "acheteur": "customer"}
    ranker = ranker_of(everyday(), tmp_path, routing_mode=mode, **server.settings)
    prompt = "facture acheteur paiement"
    assert chosen(ranker, prompt, mode="deterministic") is None
    ranking = ranker.rank(prompt, wait=True)
    assert (ranking.best().name, ranking.mode, ranking.fallback) == ("invoice", mode, None)
    assert chosen(ranker, "sing something cheerful") is None
    assert chosen(ranker, f"{prompt}, use the ocr skill") == "ocr"


def test_skills_are_embedded_in_the_background(server, tmp_path):
    ranker = ranker_of(everyday(), tmp_path, routing_mode="hybrid", **server.settings)
    server.open.clear()
    ranking = ranker.rank("merge the pdf files")
    assert (ranking.best().name, ranking.mode) == ("pdf", "deterministic")
    assert ranking.fallback.reason == "embedding_pending"
    assert (ranker.indexed(), ranker.embedded()) == (12, 0)
    server.open.set()
    finish_embedding()
    assert ranker.rank("merge the pdf files").mode == "hybrid"
    assert (ranker.indexed(), ranker.embedded()) == (12, 12)


def test_a_server_that_hangs_costs_one_prompt_its_timeout(server, tmp_path):
    settings = {"routing_mode": "hybrid", "embedding_timeout_seconds": 1, **server.settings}
    ranker = ranker_of(everyday(), tmp_path, **settings)
    assert ranker.embed() is None
    server.open.clear()
    server.requests.clear()
    for _ in range(3):
        ranking = ranker.rank("merge the pdf files")
        assert (ranking.best().name, ranking.mode) == ("pdf", "deterministic")
        assert ranking.fallback.reason == "embedding_failed"
    assert len(server.requests) == 1


def test_a_model_that_is_slow_to_load_is_waited_for_where_no_prompt_waits(server, tmp_path):
    settings = {"routing_mode": "hybrid", "embedding_timeout_seconds": 0.05, **server.settings}
    ranker = ranker_of(everyday(), tmp_path, **settings)
    server.open.clear()
    assert "did not answer" in ranker.embed().detail
    threading.Timer(0.5, server.open.set).start()
    assert ranker.embed(patient=True) is None


def test_vectors_are_kept_by_content_and_model(server, tmp_path):
    skills = everyday()

    def embedded(**more):
        server.requests.clear()
        ranker = ranker_of(skills, tmp_path, routing_mode="hybrid", **server.settings, **more)
        ranker.refresh()
        assert ranker.embed() is None
        return server.texts

    first = embedded(embedding_batch_size=5)
    assert max(len(request["input"]) for request in server.requests) == 5
    assert not any("scanned" in text for text in first if text.startswith("pdf:"))
    assert embedded() == []
    skills[1] = written("ocr", "Read handwriting.")
    assert {"handwriting" in passage for passage in embedded()} == {True}
    assert len(embedded(embedding_model="another")) == len(first)
    (tmp_path / "vectors.sqlite").write_bytes(b"damaged" * 999)
    assert len(embedded()) == len(first)


def test_no_prompt_reaches_the_disk(server, tmp_path):
    ranker = ranker_of(everyday(), tmp_path, routing_mode="hybrid", **server.settings)
    ranker.embed()
    stored = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert ranker.rank("merge the pdf about my divorce").mode == "hybrid"
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == stored


@pytest.mark.parametrize(
    ("settings", "detail"),
    [
        ({"embedding_url": "http://localhost:1"}, "numeric loopback"),
        ({"embedding_backend": "local", "embedding_local_model": "./nowhere"}, "did not load"),
    ],
)
def test_a_bad_setting_falls_back_and_says_so(tmp_path, settings, detail):
    ranker = ranker_of(everyday(), tmp_path, routing_mode="embedding", **settings)
    ranking = ranker.rank("merge the pdf files", wait=True)
    assert (ranking.best().name, ranking.mode) == ("pdf", "deterministic")
    assert detail in ranking.fallback.detail


@pytest.mark.parametrize("source", ["hub", "folder"])
def test_the_real_model(tmp_path, source):
    hub = pytest.importorskip("huggingface_hub", reason="needs the `semantic` extra")
    model = Settings().embedding_local_model
    try:
        names = ("tokenizer.json", "onnx/model_quantized.onnx")
        files = [Path(hub.hf_hub_download(model, name)) for name in names]
    except OSError as error:
        pytest.skip(f"{model} cannot be downloaded: {error}")
    if source == "folder":
        model = str(tmp_path)
        for file in files:
            shutil.copy(file, tmp_path)
    ranker = ranker_of(everyday(), tmp_path / "cache", embedding_local_model=model)
    assert backend(ranker.settings) == "local"
    for mode in ("embedding", "hybrid"):
        assert ranker.embed(mode) is None
        assert chosen(ranker, "shorten this movie and make it smaller", mode=mode) == "video-trim"
        assert chosen(ranker, "what is the capital of France?", mode=mode) is None
        assert ranker.rank("\ud800", mode=mode).fallback is None
    # It reads only English, and takes any two Chinese texts to be alike.
    skills = [*everyday(), written("kaoqin", "查询员工的考勤打卡记录。")]
    ranker = ranker_of(skills, tmp_path / "mixed", embedding_local_model=model)
    prompts = [
        "看看我这周的考勤打卡",
        "我的猫不吃东西了",
        "今日は疲れました",
        "wie alt werden Hunde",
    ]
    found = [chosen(ranker, prompt, mode="hybrid", wait=True) for prompt in prompts]
    assert found == ["kaoqin", None, None, None]

"""A sentence-embedding model in this process: ONNX, mean-pooled. Needs the `semantic` extra."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from skillward.cache import stamps
from skillward.services.embeddings import MAX_TEXT_CHARS, EmbeddingError, Vector, unit_vector
from skillward.text.display import excerpt

_MODEL_FILES = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_MAX_TOKENS = 256


class LocalEmbedder:
    def __init__(self, source: str) -> None:
        self._source = source
        self._folder = Path(source).expanduser()
        self._model: _Model | None = None
        self._loading = threading.Lock()
        # A folder's model may be replaced under the same name, so its files count too.
        present = filter(None, stamps(self._folder / name for name in _MODEL_FILES))
        self.identity = f"local {source} {list(present)}"

    def embed(self, texts: Sequence[str], *, patient: bool = False) -> list[Vector]:
        try:
            with self._loading:
                self._model = self._model or _Model(*self._files())
        except ImportError as error:
            raise EmbeddingError(
                f"The in-process model needs {error.name}: install Skillward's extra `semantic`."
            ) from error
        except Exception as error:  # onnxruntime and tokenizers raise plain Exceptions
            reason = excerpt(str(error), 200)
            raise EmbeddingError(f"The model '{self._source}' did not load: {reason}") from error
        try:
            # One at a time: padding wastes more than a batch saves, and in a quantized model it
            # would make a vector depend on the other texts of its batch.
            return [unit_vector(self._model.embed(text)) for text in texts]
        except Exception as error:
            failure = type(error).__name__
            raise EmbeddingError(f"The model '{self._source}' failed with {failure}.") from error

    def _files(self) -> tuple[str, str]:
        """The tokenizer and the model. The network is used only if they are not here yet."""
        if self._folder.is_dir() or self._source.startswith(("/", ".", "~")):
            for name in _MODEL_FILES:
                if (self._folder / name).is_file():
                    return str(self._folder / "tokenizer.json"), str(self._folder / name)
            raise FileNotFoundError(f"the folder has none of {', '.join(_MODEL_FILES)}")

        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        for cached in (True, False):
            fetch = partial(hf_hub_download, self._source, local_files_only=cached)
            for name in _MODEL_FILES:
                with suppress(EntryNotFoundError):
                    model = fetch(name)
                    return fetch("tokenizer.json"), model
        raise FileNotFoundError("Hugging Face cannot be reached, or has no ONNX file of it")


class _Model:
    def __init__(self, tokenizer_file: str, model_file: str) -> None:
        import onnxruntime
        import tokenizers

        # In the file's own terms, since the versions of the library differ in how these are set.
        cut = {"direction": "Right", "strategy": "LongestFirst", "stride": 0}
        described = json.loads(Path(tokenizer_file).read_bytes())
        described |= {"padding": None, "truncation": cut | {"max_length": _MAX_TOKENS}}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(described))
        self._tokenizer: Any = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores belong to the agent
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(model_file, options, ["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def embed(self, text: str) -> list[float]:
        import numpy as np

        text = text[:MAX_TEXT_CHARS].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        tokens = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        pooled: list[float] = np.atleast_2d(tokens).mean(axis=0).tolist()
        return pooled

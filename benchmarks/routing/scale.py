"""The cost of a prompt and of one changed skill as the library grows. Part of `routing`.

Large libraries are copies of the real skills under new names, each with the start of its body.
Past 1,000 skills the first index is made of one parse of each text, which saves many minutes.
"""

from __future__ import annotations

import resource
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from benchmarks.routing import data
from benchmarks.routing.data import Sample, p95, table
from skillward.routing.ranker import Ranker
from skillward.store.index import IndexEntry

SIZES = (1_000, 10_000)
_BODY_CHARS = 1500


def _library(size: int) -> Iterator[Sample]:
    real = [(skill.name, s.description, s.body) for skill in data.skills() for s in [skill.load()]]
    for number in range(size):
        round_, place = divmod(number, len(real))
        name, description, body = real[place]
        yield data.written(f"{name[:52]}-{place}-{round_}", description, body[:_BODY_CHARS])


def _ms(work: Callable[[], object]) -> float:
    started = time.thread_time()
    work()
    return 1000 * (time.thread_time() - started)


def _per_prompt(answer: Callable[[str], object]) -> list[float]:
    times = [_ms(partial(answer, p.text)) for p in data.prompts() if p.kind == "short"]
    return [median(times), p95(times)]


def _megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _build(size: int, folder: Path) -> float:
    parsed: dict[str, IndexEntry] = {}
    load = Ranker._load

    def load_once(ranker: Ranker, name: str) -> IndexEntry:
        if (original := name.rpartition("-")[0] or name) not in parsed:
            parsed[original] = load(ranker, name)
        return parsed[original]._replace(name=name)

    data.write_skills(_library(size), folder / "skills")
    with patch.object(Ranker, "_load", load_once):
        return _ms(data.router_at(folder / "skills", folder).prepare) / 1000


def _serve(folder: Path) -> list[float]:
    router = data.router_at(folder / "skills", folder)
    router.prepare()
    times = _per_prompt(router.route)
    entry = router.workspace.catalog.entries[0]

    def change(topic: str) -> None:
        edited = data.written(entry.name, f"Feed and groom the {topic} herd.", "Check the herd.")
        (entry.folder / "SKILL.md").write_text(edited.text)
        router.workspace.catalog.quick_refresh(entry.folder)  # as the write path does
        assert router.route(f"feed and groom our {topic} herd").primary == entry.name

    changes = [_ms(partial(change, topic)) for topic in ("alpaca", "yak", "ibex")]
    return [*times, median(changes), _megabytes()]


def _bm25s(size: int) -> list[float]:
    """It cannot change one skill: it builds again."""
    from benchmarks.routing.baselines import bm25

    skills, started = list(_library(size)), time.thread_time()
    best = bm25(skills)
    build = time.thread_time() - started
    return [*_per_prompt(best), 1000 * build, _megabytes(), build]


def _apart(work: Callable[..., Any], *given: object) -> Any:
    """In a process of its own, so that the peak of memory is this work's."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(work, *given).result()


def report(scratch: Path, sizes: Sequence[int] = SIZES) -> Iterator[str]:
    rows = []
    for size in sizes:
        build = _apart(_build, size, folder := scratch / f"scale-{size}")
        timed = build if size <= len(data.skills()) else f"({build:.0f}, from copies)"
        rows.append([f"{size:,} skills, Skillward", *_apart(_serve, folder), timed])
        rows.append([f"{size:,} skills, bm25s", *_apart(_bm25s, size)])
    heads = ["Prompt, median ms", "p95 ms (50)", "One change, ms (100)", "MB (1,000)", "Build, s"]
    yield table(["", *heads], rows)

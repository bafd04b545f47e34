"""The cost of a prompt and of one changed skill as the library grows. Part of `routing`.

Large libraries are made of the real skills: each has a new name, the description of one skill,
and the start of the body of another.
"""

from __future__ import annotations

import json
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks import routing_data as data
from benchmarks.routing_data import Sample, p95, router_over, table

SIZES = (1_000, 10_000, 100_000)
_BODY_CHARS = 1500


def _library(size: int) -> Iterator[Sample]:
    real = [(skill.name, s.description, s.body) for skill in data.skills() for s in [skill.load()]]
    for number in range(size):
        round_, place = divmod(number, len(real))
        name, description, _ = real[place]
        body = real[(place + round_) % len(real)][2][:_BODY_CHARS]
        yield _sample(f"{name[:56]}-{number}", description, body)


def _sample(name: str, description: str, body: str) -> Sample:
    quoted = json.dumps(description, ensure_ascii=False)
    return Sample(name, f"---\nname: {name}\ndescription: {quoted}\n---\n{body}")


def _ms(work: Callable[[], object]) -> float:
    started = time.thread_time()
    work()
    return 1000 * (time.thread_time() - started)


def _per_prompt(answer: Callable[[str], object]) -> list[float]:
    return [_ms(partial(answer, p.text)) for p in data.prompts() if p.kind == "short"]


def _router(size: int, scratch: Path) -> list[float]:
    router = router_over(_library(size), scratch)
    build = _ms(router.prepare) / 1000
    times = _per_prompt(router.route)
    entry = router.library.catalog.entries[0]

    def change(topic: str) -> None:
        edited = _sample(entry.name, f"Feed and groom the {topic} herd.", "Check the herd.")
        (entry.folder / "SKILL.md").write_text(edited.text)
        router.refresh()
        assert router.route(f"feed and groom our {topic} herd").primary == entry.name

    changes = [_ms(partial(change, topic)) for topic in ("alpaca", "yak", "ibex", "okapi", "zebu")]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [median(times), p95(times), median(changes), build, megabytes]


def _bm25s(size: int, _: Path) -> list[float]:
    """It cannot change one skill: it builds again."""
    from benchmarks.routing_baselines import bm25

    skills, started = list(_library(size)), time.thread_time()
    best = bm25(skills)
    build = time.thread_time() - started
    times = _per_prompt(best)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [median(times), p95(times), 1000 * build, build, megabytes]


def report(scratch: Path) -> Iterator[str]:
    rows = []
    for size in SIZES:
        for name, measure in {"Skillward": _router, "bm25s": _bm25s}.items():
            # A process of its own, so that the peak of memory is this library's.
            with ProcessPoolExecutor(1, get_context("forkserver")) as process:
                figures = process.submit(measure, size, scratch / f"scale-{size}").result()
            rows.append([f"{size:,} skills, {name}", *figures])
    heads = ["Prompt, median ms", "p95 ms (50)", "One change, ms (100)", "Build, s", "MB (1,000)"]
    yield table(["", *heads], rows)

"""Every routing target, beside the baselines, through the router that the hosts use.

    python -m benchmarks.routing.run [everyday] [hybrid] [languages] [accuracy] [small]
                                 [unseen] [fresh] [scale] [huge] [tokens]

With no part named it runs all but `huge`, which is 100,000 skills, and `unseen`, which fits the
weights once for each repository. Needs the `semantic` extra.
Times are processor time, which other work on the machine disturbs less.
"""

from __future__ import annotations

import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.routing import data, scale, tokens
from benchmarks.routing.baselines import BASELINES
from benchmarks.routing.data import Prompt, Sample, p95, percent, router_over, table
from benchmarks.routing.fit import fit
from skillward.routing.plan import Mode
from skillward.routing.scoring import WEIGHTS
from skillward.text.terms import is_english

MODES: tuple[Mode, ...] = ("deterministic", "hybrid")
_DRAWS = {10: 100, 60: 25}


class Answer(NamedTuple):
    prompt: Prompt
    first: str | None
    """Before any threshold."""
    primary: str | None
    ms: float
    offered: Sequence[str] = ()


Figure = Callable[[Sequence[Answer]], float]


def _hit(kind: str) -> Figure:
    return lambda answers: percent(
        a.first in a.prompt.skills for a in answers if a.prompt.skills and a.prompt.kind == kind
    )


def _passed(answers: Sequence[Answer]) -> float:
    return percent(a.primary for a in answers if a.first in a.prompt.skills)


def _refused(answers: Sequence[Answer]) -> float:
    return percent(not a.primary for a in answers if a.prompt.kind == "abstain")


def _violations(answers: Sequence[Answer]) -> float:
    return percent(a.primary in a.prompt.not_skills for a in answers if a.prompt.not_skills)


def _chosen_rightly(answers: Sequence[Answer]) -> float:
    return percent(a.primary in a.prompt.skills for a in answers if a.prompt.skills)


FIGURES: dict[str, Figure] = {
    "Short Hit@1 (79 / 82)": _hit("short"),
    "Long Hit@1 (82 / 86)": _hit("long"),
    "Right answers that pass, % (95)": _passed,
    "Must-abstain refused, % (95 / 98)": _refused,
    "Primary in `not_skills`, % (at most 5)": _violations,
    "Primary is right, % of all with an answer": _chosen_rightly,
}
EVERYDAY_FIGURES: dict[str, Figure] = {
    "Right primary (40 / 70)": _chosen_rightly,
    "Wrong primary (at most 8)": lambda answers: percent(
        a.primary and a.primary not in a.prompt.skills for a in answers if a.prompt.skills
    ),
    "Right skill among three offered (58 / 82)": lambda answers: percent(
        a.prompt.skills.intersection(a.offered) for a in answers if a.prompt.skills
    ),
    "Small talk with no primary (88 / 90)": _refused,
    "Small talk with nothing offered (65 / 70)": lambda answers: percent(
        not a.offered for a in answers if not a.prompt.skills
    ),
    "A prompt, p95, ms (3)": lambda answers: p95(a.ms for a in answers),
}


def routed(
    library: Sequence[Sample], prompts: Sequence[Prompt], mode: Mode, scratch: Path
) -> list[Answer]:
    router = router_over(library, scratch)
    if failure := router.prepare(mode):
        raise SystemExit(failure.detail)
    available, labels = router.available(), {skill.name for skill in library}
    named = {n: n if n in labels else e.folder_name for n, e in available.entries.items()}
    answers = []
    for prompt in prompts:
        started = time.thread_time()
        route = router.route(prompt.text, mode=mode)
        ms = 1000 * (time.thread_time() - started)
        first = next((named[c.name] for c in route.candidates if c.score), None)
        offered = [named[name] for name in route.offered]
        answers.append(Answer(prompt, first, named.get(route.primary or ""), ms, offered))
    return answers


def baseline(name: str) -> list[Answer]:
    """Its threshold is fitted here, on the same prompts, to pass 95% of its right answers."""
    best, scored = BASELINES[name](data.skills()), []
    for prompt in data.prompts():
        started = time.thread_time()
        scored.append((prompt, *best(prompt.text), 1000 * (time.thread_time() - started)))
    right = sorted(score for prompt, first, score, _ in scored if first in prompt.skills)
    enough = right[len(right) // 20]
    return [Answer(p, first, first if s >= enough else None, ms) for p, first, s, ms in scored]


def _figures(columns: dict[str, list[Answer]], figures: dict[str, Figure]) -> str:
    rows = [[label, *map(figure, columns.values())] for label, figure in figures.items()]
    return table(["(target)", *columns], rows)


def everyday(scratch: Path, mode: Mode = "deterministic") -> Iterator[str]:
    """Prompts that no weight was fitted on, without those for skills of another system."""
    whole, shares = data.everyday_skills(), {"No cards": 0, "Half": 0.5, "With cards": 1}
    for title, libraries, prompts in (
        ("314 skills", [whole], data.everyday_prompts(1)),
        ("Each third of them", data.split(whole, 3, "measure"), data.everyday_prompts(1)),
        ("30 short skills", [data.personal_skills()], data.terse_prompts("personal")),
    ):
        columns: dict[str, list[Answer]] = {label: [] for label in shares}
        for library in libraries:
            withheld = data.router_over(data.with_cards(library, 0), scratch).available().withheld
            asked = data.answerable([s for s in library if s.name not in withheld], prompts)
            for label, share in shares.items():
                columns[label] += routed(data.with_cards(library, share), asked, mode, scratch)
        yield title
        yield _figures(columns, EVERYDAY_FIGURES)


def languages(scratch: Path) -> Iterator[str]:
    """The everyday prompts that are not in English, in both modes, without cards."""
    library = data.with_cards(data.everyday_skills(), 0)
    every = [*data.everyday_prompts(1), *data.terse_prompts("personal")]
    asked = [p for p in data.answerable(library, every) if not is_english(p.text)]
    yield _figures(
        {mode: routed(library, asked, mode, scratch) for mode in MODES}, EVERYDAY_FIGURES
    )


def accuracy(scratch: Path) -> Iterator[str]:
    columns = {m: routed(data.skills(), data.prompts(), m, scratch) for m in (*MODES, "embedding")}
    columns |= {name: baseline(name) for name in BASELINES}
    speed = {
        "p95 of a short prompt, ms (3 / 10)": lambda answers: p95(
            a.ms for a in answers if a.prompt.kind == "short"
        )
    }
    yield _figures(columns, FIGURES | speed)


def small(scratch: Path) -> Iterator[str]:
    """Other draws than those that the gate was fitted on."""
    rows = []
    for size, count in _DRAWS.items():
        drawn = list(data.small_libraries(data.skills(), data.prompts(), size, count, "measure"))
        for mode in MODES:
            answers = [answer for one in drawn for answer in routed(*one, mode, scratch)]
            figures = (figure(answers) for figure in (_hit("short"), _passed, _refused))
            rows.append([f"{count} libraries of {size}, {mode}", *figures])
    yield table(["", "Short Hit@1", "Right answers that pass (90)", "Refused (92)"], rows)


def unseen(scratch: Path) -> Iterator[str]:
    """Each repository's prompts, under weights that were fitted without them."""
    columns: dict[str, list[Answer]] = {mode: [] for mode in MODES}
    for repository in sorted({prompt.repository for prompt in data.prompts()}):
        own = [prompt for prompt in data.prompts() if prompt.repository == repository]
        with patch.dict(WEIGHTS, fit(scratch / "fit", without=repository)):
            for mode in MODES:
                columns[mode] += routed(data.skills(), own, mode, scratch)
    yield _figures(columns, FIGURES)


def fresh(scratch: Path) -> Iterator[str]:
    """Prompts that no weight was fitted on, for another library."""
    library, prompts = data.skills_of("agent-written", "curated"), data.terse_prompts("fresh")
    answers = {mode: routed(library, prompts, mode, scratch) for mode in MODES}
    yield _figures(answers, {"Hit@1": _hit("short"), "Pass, %": _passed, "Refused, %": _refused})


PARTS = {
    "everyday": everyday,
    "hybrid": partial(everyday, mode="hybrid"),
    "languages": languages,
    "accuracy": accuracy,
    "small": small,
    "unseen": unseen,
    "fresh": fresh,
    "scale": scale.report,
    "huge": lambda scratch: scale.report(scratch, [100_000]),
    "tokens": tokens.report,
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--cache", type=Path, help="keep indexes and vectors here between runs")
    args = parser.parse_args()
    if unknown := set(args.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    with TemporaryDirectory() as scratch:
        for name in args.parts or [name for name in PARTS if name not in ("huge", "unseen")]:
            print(
                f"## {name}", *PARTS[name](args.cache or Path(scratch)), "", sep="\n\n", flush=True
            )


if __name__ == "__main__":
    main()

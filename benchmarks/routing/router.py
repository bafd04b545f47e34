"""What the router adds to ranking: time for each prompt and each turn, and text for the model."""

import random
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from benchmarks.routing.data import prompts, router_over, skills
from skillward.routing.router import Router, Session
from skillward.routing.turn import Ids, RoutedTurn


def timed(work, *args):
    started = time.thread_time()
    result = work(*args)
    return 1000 * (time.thread_time() - started), result


def two_tasks(router, count=160):
    """The share of joined prompts that get both skills, each of which its half gets alone."""
    short = [p for p in prompts() if p.kind == "short" and len(p.text) < 150]
    right = [(p.text, name) for p in short if (name := router.route(p.text).primary) in p.skills]
    chance, both = random.Random(2), 0
    for join in [" and ", ", then ", " and then ", ". Also "] * (count // 4):
        (first, one), (second, other) = chance.sample(right, 2)
        plan = router.route(first.rstrip(".?") + join + second[0].lower() + second[1:])
        both += {one, other} <= {step.name for step in plan.steps}
    return both / count


def main():
    asked = [prompt.text for prompt in prompts() if prompt.kind == "short"]
    with tempfile.TemporaryDirectory() as scratch:
        router = router_over(skills(), Path(scratch))
        quick = Router(router.workspace, index_in_background=True)
        first_start, _ = timed(quick.refresh)
        while quick.ranker.behind:
            time.sleep(0.1)
        later_start, _ = timed(router_over(skills(), Path(scratch)).refresh)
        router.prepare()
        ranking = [timed(router.ranker.rank, text)[0] for text in asked]
        whole, recording, lengths = [], [], []
        for text in asked:
            spent, plan = timed(router.route, text, Session("benchmark"))
            whole.append(spent)
            recording.append(
                timed(RoutedTurn(router.workspace, Ids("benchmark"), text, plan).finish)[0]
            )
            lengths += [len(plan.text())] if plan.primary else []
        looking = [timed(router.refresh)[0] for _ in range(20)]
        both = two_tasks(router)
    print(f"{len(skills()):,} skills, {len(asked)} short prompts\n")
    print("| | median | p95 |\n|---|---|---|")
    for label, values in {
        "Ranking alone, CPU ms": ranking,
        "Whole decision, CPU ms": whole,
        "Recording a turn when it ends, CPU ms": recording,
        "A look at an unchanged library, CPU ms": looking,
        "A plan, characters": lengths,
    }.items():
        print(f"| {label} | {median(values):.2f} | {quantiles(values, n=20)[-1]:.2f} |")
    print(
        f"\nReady for a prompt: {first_start:,.0f} CPU ms the first time, {later_start:,.0f} later."
    )
    print(f"Prompts of two tasks that get both skills: {both:.0%}.")


if __name__ == "__main__":
    main()

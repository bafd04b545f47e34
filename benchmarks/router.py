"""What the router adds to ranking: time for each prompt and each turn, and text for the model."""

import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from benchmarks.routing_data import prompts, router_over, skills
from skillward.routing.router import Conversation
from skillward.routing.turn import Ids, RoutedTurn


def timed(work, *args):
    started = time.thread_time()
    result = work(*args)
    return 1000 * (time.thread_time() - started), result


def main():
    asked = [prompt.text for prompt in prompts() if prompt.kind == "short"]
    with tempfile.TemporaryDirectory() as scratch:
        router = router_over(skills(), Path(scratch))
        router.prepare()
        ranking = [timed(router.ranker.rank, text)[0] for text in asked]
        whole, recording, lengths = [], [], []
        for text in asked:
            spent, plan = timed(router.route, text, Conversation("benchmark"))
            whole.append(spent)
            recording.append(
                timed(RoutedTurn(router.library, Ids("benchmark"), text, plan).finish)[0]
            )
            lengths += [len(plan.text())] if plan.primary else []
        looking = [timed(router.refresh)[0] for _ in range(20)]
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


if __name__ == "__main__":
    main()

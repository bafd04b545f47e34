"""How quick the report is at 2,000 real skills, to write and in Chromium.

python -m benchmarks.curation.report
"""

import os
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.corpus import records, shared
from tests.support.cli import skillward_json
from tests.support.skills import write_skill

# From a keystroke to the frame after it.
SEARCH = """async (text) => {
  const box = document.getElementById("search"), started = performance.now();
  box.value = text;
  box.dispatchEvent(new Event("input"));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - started;
}"""


def main():
    skills = records(shared("data/routing/skills.jsonl.gz"))[:1000]
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["SKILLWARD_HOME"] = f"{scratch}/state"
        for copy in ("one", "two"):
            for skill in skills:
                write_skill(f"{scratch}/skills/{copy}", skill["name"], text=skill["text"])
        file = Path(scratch, "report.html")
        for run in ("first", "second"):
            started = time.perf_counter()
            skillward_json("report", "--skills", f"{scratch}/skills", "--output", file)
            print(f"written in {time.perf_counter() - started:.1f} s, the {run} time")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(file.as_uri())
        print(f"{file.stat().st_size / 1e6:.1f} MB, opens in {time.perf_counter() - started:.2f} s")
        slowest = max(page.evaluate(SEARCH, "docker image"[:end]) for end in range(13))
        print(f"the slowest keystroke of a search: {slowest:.0f} ms")


if __name__ == "__main__":
    main()

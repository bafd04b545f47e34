"""Draws docs/report.png: the report on the example library, after a month of made-up use."""

import os
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from skillward.routing import audit
from skillward.routing.plan import Timings
from skillward.store.uses import Use, record_uses
from skillward.text.display import timestamp
from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill

ROOT = Path(__file__).resolve().parents[1]


def live_a_month(agent):
    shutil.copytree(ROOT / "examples/skills", agent.skills, dirs_exist_ok=True)
    write_skill(agent.skills, "rotate-logs")
    about = "Send this month's invoices. Use at the end of a month."
    write_skill(
        agent.skills,
        "send-invoices",
        "Fill in [the letter](templates/letter.md).",
        description=about,
    )
    skillward("sync")
    agent.do(manage("delete", "rotate-logs"))
    draft = skill_text("back-up", "TODO: write the steps.", "Copy the photo library to the NAS.")
    agent.do(manage("create", "back-up", content=draft))
    chance = random.Random(1)
    for day in sorted((chance.randrange(30) for _ in range(100)), reverse=True):
        at, loaded = time.time() - day * 86400, chance.random() < 0.85
        named = [audit.Recommended("free-disk-space", "primary", loaded)] * (chance.random() < 0.7)
        turn = audit.Audited(timestamp=timestamp(at), recommended=tuple(named))
        audit.record(agent.library, turn, Timings(0, 0, 0, 0, 0))
        if named and loaded:
            outcome = chance.choices(["worked", "unknown", "failed"], [4, 5, 1])[0]
            use = Use(at, outcome, "", str(at), 1, 0)
            record_uses(agent.library.store, "skills/ops/free-disk-space", [use])


def main(image):
    os.environ.pop("SKILLWARD_HOME", None)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["HOME"] = scratch
        live_a_month(Agent(Path(scratch, ".hermes")))
        report = Path(skillward_json("report", "--output", Path(scratch, "report.html"))["output"])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.goto(report.as_uri())
        page.locator("#library code").evaluate("code => code.textContent = '~/.hermes/skills'")
        page.screenshot(path=image)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else ROOT / "docs/report.png")

"""The report, in a real browser."""

import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from skillward.store.uses import record_use
from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill

MARKUP = "</script></pre><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"  # noqa: E501
TOKEN = "ghp_" + "Zq7Lm2Xw9Rt4Vb6Nc8Kd1Fg3Hj5Ps0Ya2UeW"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed; .ci/run installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser, tmp_path):
    """Writes the report and opens it. Anything that it fetches or raises fails the test."""
    context, troubles = browser.new_context(offline=True), []
    file = tmp_path / "report.html"

    def open_report(*words):
        skillward_json("report", "--output", file, *words)
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", lambda r: r.url == file.as_uri() or troubles.append(r.url))
        page.goto(file.as_uri())
        return page

    yield open_report
    context.close()
    assert troubles == []


def test_a_skill_full_of_html_stays_text(opened, tmp_path):
    agent = Agent(tmp_path / "home")
    text = f"---\nname: >-\n  a {MARKUP}\ndescription: >-\n  {MARKUP}\n---\nTODO: {MARKUP}\n"
    skillward("sync")
    write_skill(agent.skills, "<b onclick=x>", text=text)
    page = opened()
    assert (page.title(), page.locator("img, b[onclick]").count()) == ("Skillward report", 0)
    for place in ("#attention", "#skills summary b", "#skills .at", "#changes pre"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    command = shlex.split(page.locator("#attention .command").inner_text())
    assert "[placeholder]" in skillward(*command[1:]).stdout


def test_no_secret_is_copied_into_it(opened, tmp_path):
    agent = Agent(tmp_path / "home")
    skillward("sync")
    write_skill(agent.skills, text=skill_text(body=f"Sign in with {TOKEN}.\n\nTODO: finish this."))
    page = opened()
    expect(page.locator("#attention")).to_contain_text("holds a secret")
    assert TOKEN[4:] not in page.content()


def test_it_is_searched_and_read_by_keyboard(opened, tmp_path):
    for number in range(40):
        text = f"---\nname: skill-{number}\ndescription: Handles w{number}x.\n---\nDo it.\n"
        write_skill(tmp_path / "skills", f"skill-{number}", text=text)
    write_skill(tmp_path / "skills", text=skill_text(body="TODO: write this part."))
    page = opened("--skills", tmp_path / "skills")
    shown = page.locator("#skills details:visible")
    expect(shown).to_have_count(25)
    page.keyboard.type("/w39x")
    expect(shown).to_have_text([re.compile("skill-39")])
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(shown).to_have_attribute("open", "")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Show 16 more").press("Enter")
    expect(shown).to_have_count(41)
    page.locator("#health").get_by_role("button", name="placeholder").press("Enter")
    expect(shown).to_have_text([re.compile("demo")])
    page.keyboard.press("Escape")
    page.locator("#attention a").press("Enter")
    expect(page.locator("#skills .finding")).to_be_in_viewport()


def test_it_shows_changes_twins_and_uses(opened, tmp_path):
    agent = Agent(tmp_path / "home")
    description = "Converts scanned invoices into searchable archive files."
    for name in ("scan", "scan-copy"):
        write_skill(
            agent.skills, name, text=f"---\nname: {name}\ndescription: {description}\n---\nOld.\n"
        )
    agent.do(manage("patch", "scan", old_string="Old.", new_string="New."))
    for worked in (True, True, False):
        record_use(
            agent.library.store,
            "skills/scan",
            "",
            "a-conversation",
            "worked" if worked else "failed",
        )
    page = opened()
    expect(page.locator("#changes .added").last).to_have_text("+New.")
    expect(page.locator("#duplicates a")).to_have_count(2)
    expect(page.locator("#use .legend span").first).to_have_text("2 confirmed")


def test_it_follows_the_systems_theme_until_switched(opened):
    page = opened()
    body = page.locator("body")
    expect(body).to_have_css("background-color", "rgb(246, 246, 243)")
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", "rgb(18, 20, 23)")
    page.locator("#theme").click()
    expect(body).to_have_css("background-color", "rgb(246, 246, 243)")


def test_a_folder_that_does_not_exist_is_a_wrong_call(tmp_path):
    assert skillward("report", "--output", tmp_path / "nowhere/report.html").exit_code == 2

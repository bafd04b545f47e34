"""The report, in a real browser. Most tests share one page, since each load is slow."""

import json
import os
import re
import shlex
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from skillward.history.change import Author, Edit
from skillward.history.target import Target
from skillward.routing import audit
from skillward.routing.plan import Timings
from skillward.skills.skill import Skill
from skillward.store.uses import record_use
from skillward.text.display import timestamp
from skillward.text.words import count_tokens
from skillward.writes.turn import Turn
from tests.curation.test_mend import KEY, KEY_LINES, TOKEN
from tests.proof.quiz import Pupil, configure, write_quiz
from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.skills import write_skill

MARKUP = "</script></pre><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"  # noqa: E501
JWT = ".".join(["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiI3NzMxIn0", "Zq7Lm2Xw9Rt4Vb6Nc8Kd1Fg3Hj5Ps0Ya"])
DEAD = "Read [the notes](references/notes.md)."
LONG_NAME = "a-name-that-is-far-too-long-for-one-line-of-a-small-telephone"
SCAN = "Converts scanned invoices into searchable archive files."


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed; .ci/run installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, file):
    """Anything that the page fetches or raises fails the test."""
    context, troubles = browser.new_context(offline=True, permissions=["clipboard-write"]), []
    page = context.new_page()
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda r: r.url.startswith(file.as_uri()) or troubles.append(r.url))
    page.goto(file.as_uri())
    yield page
    context.close()
    assert troubles == []


def live(agent):
    """A library with one of everything."""
    skills, library = agent.skills, agent.library
    for n in range(26):
        write_skill(skills, f"plain-{n}", description=f"Does w{n}x.")
    for n in range(7):
        write_skill(skills, f"broken-{n}", DEAD, description=f"Breaks b{n}y.")
    write_skill(skills, "was-leaky", f"Sign in.\n\n{KEY}\n\n{JWT}", description="Opens doors.")
    write_skill(skills, "z-leaky", f"{KEY}\n{DEAD}\nUse {TOKEN}.", description="Mails bills.")
    write_skill(skills, "token-rotation", description="Renews an access token.")
    write_skill(skills, LONG_NAME, description="Counts each token of a page. " + "And more. " * 40)
    write_skill(skills, "waived", f"{DEAD} Work in /home/alex/garden.", description="Grows beans.")
    for name in ("one/scan", "two/scan", "m1", "m2", "gone", "edited"):
        write_skill(skills, name, "Old.", description=SCAN if "/" in name else f"For {name}z.")
    write_quiz(skills)
    (skills / ".usage.json").write_text(json.dumps({"broken-6": {"use_count": 605}}))
    skillward_json("sync")
    write_skill(skills, "was-leaky", "Sign in.", description="Opens doors.")
    text = f"---\nname: >-\n  a {MARKUP}\ndescription: >-\n  {MARKUP}\n---\nTODO: {MARKUP}\n"
    write_skill(skills, "<b onclick=x>", text=text)
    agent.do(manage("delete", "gone"))
    agent.do(manage("patch", "edited", old_string="Old.", new_string="New."))
    agent.do(manage("patch", "edited", old_string="New.", new_string="Newer."))
    skillward_json("merge", "m1", "m2", "--into", "m1", "--force")
    skillward_json("waive", "waived", "missing-file", "--reason", "It comes in spring.")
    held = Skill.load(skills / "plain-0").with_files({"more.md": MARKUP.encode()})
    edit = Edit(Target("skill", held.folder), "edit", held.files)
    Turn(library, Author("review")).submit([edit], hold=True)
    (queue := agent.home / "pending/skills").mkdir(parents=True)
    staged = {"action": "create", "summary": "Adds a recipe.", "payload": {"name": "soup"}}
    (queue / "7f.json").write_text(json.dumps(staged))
    for outcome in ("worked", "worked", "failed"):
        record_use(library.store, "skills/two/scan", "", "a-conversation", outcome)
    named = (audit.Recommended("scan", "primary", True),)
    turn = audit.Audited(timestamp=timestamp(library.history()[0].at), recommended=named)
    audit.record(library, turn, Timings(0, 0, 0, 0, 0))
    with Pupil() as pupil:
        configure(agent.home, pupil)
        skillward_json("prove", "rooms", "--yes")


@pytest.fixture(scope="module")
def written(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("report")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SKILLWARD_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_DATA_HOME"):
            patch.delenv(name, raising=False)
        for name in ("HOME", "HERMES_HOME"):
            patch.setenv(name, str(home))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
        live(Agent(home))
        skillward_json("report", "--output", home / "report.html")
        summary = skillward_json()
    with opened(browser, home / "report.html") as page:
        yield SimpleNamespace(page=page, home=home, summary=summary)


@pytest.fixture
def page(written, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(written.home))
    written.page.set_viewport_size({"width": 1280, "height": 720})
    written.page.evaluate("find(''); document.querySelectorAll('[open]').forEach(d => d.open = 0)")
    return written.page


def run(button, *more):
    return skillward(*shlex.split(button.text_content())[1:], *more)


def change(page, name):
    return page.locator("#changes details").filter(has=page.get_by_text(name, exact=True))


def test_html_stays_text_and_no_secret_is_copied(page, written):
    page.fill("#search", "onerror")
    assert (page.title(), page.locator("img, b[onclick]").count()) == ("Skillward report", 0)
    for place in ("#attention", "#pending pre", "#skills summary b", "#skills .at", "#changes pre"):
        assert MARKUP in "".join(page.locator(place).all_text_contents())
    assert "[placeholder]" in run(page.locator("#attention li:visible .command")).stdout
    texts = (written.home / "report.html").read_text() + skillward("diff", "was-leaky").stdout
    assert not any(part in texts for part in (TOKEN[4:], JWT[-20:], *KEY_LINES))
    expect(change(page, "was-leaky")).to_contain_text("-[REDACTED]")


def test_the_worst_come_first_with_their_fixes_as_in_the_terminal(page, written):
    page.locator("#attention .more").click()
    names = page.locator("#attention li [data-weight]").all_text_contents()
    assert names[:4] == ["z-leaky", "gone", "plain-0, soup", "broken-6"]
    assert names == [concern["skill"] for concern in written.summary["attention"]]
    first = page.locator("#attention li:visible").first
    expect(first).to_contain_text(re.compile(r"failed.*SKILL.md:6.*holds a secret.*Fix Keep", re.S))
    flawed = [name for name in names if name not in ("gone", "plain-0, soup")]
    assert page.locator("#skills summary b").all_text_contents()[: len(flawed)] == flawed
    assert "error" not in page.locator(".tag").all_text_contents()
    expect(page.locator("#skill-z-leaky .at")).to_have_text(["[REDACTED]", "Use [REDACTED].", DEAD])


def test_waivers_and_notes_are_shown_and_a_finding_can_be_waived(page):
    row = page.locator("#skill-waived")
    expect(row.locator("summary small")).to_have_text("1 waived")
    for text in ("Waived: missing-file", "It comes in spring.", "Note: "):
        expect(row).to_contain_text(text)
    assert "is verified" in run(page.locator("#skill-broken-1 .finding .command")).stdout


def test_a_duplicates_command_is_a_preview_that_works(page, written):
    row = page.locator("#duplicates li").filter(has_text="scan")
    expect(row.locator(".tag")).to_have_text("100% alike")
    expect(row.locator(".member")).to_contain_text(["two/scan survives", "one/scan"])
    assert "This was a dry run." in run(row.locator(".command")).stdout
    assert (written.home / "skills/one/scan").is_dir()


def test_an_undo_says_what_it_does_and_is_offered_only_if_it_can(page):
    expect(change(page, "m2").locator(".undo")).to_contain_text("merge, which changes 2 items")
    later, earlier = change(page, "edited").all()
    assert "+New." in run(later.locator("summary + .undo .command"), "--dry-run").stdout
    expect(earlier.locator(".undo")).to_contain_text("has changed since")
    expect(earlier.locator(".command")).to_have_count(0)


def test_it_shows_both_queues_a_proof_and_the_charts(page):
    expect(page.locator("#pending .command")).to_have_text(
        ["skillward approve 1", "skillward reject 1", "/skills pending"]
    )
    page.fill("#search", "rooms")
    page.locator("#skill-rooms summary").click()
    expect(page.locator("#skill-rooms .proof")).to_contain_text("helps: 100% against 0%")
    with_it, without = page.locator("#skill-rooms .pair").first.locator("pre").all()
    assert "floor-" in with_it.inner_text() and "floor-" not in without.inner_text()
    assert with_it.bounding_box()["y"] == without.bounding_box()["y"]
    legends = page.locator("#use .legend span").all_text_contents()
    assert {"1 skill loaded", "2 confirmed", "1 failed or corrected"} <= {*legends}


def test_search_reads_the_librarys_words_best_first(page):
    names = page.locator("#skills summary:visible b")
    page.fill("#search", "token")
    expect(names).to_have_text(["token-rotation", LONG_NAME])
    expect(page.locator("#skill-token-rotation mark")).to_have_text(["token", "token"])
    page.fill("#search", '"access token"')
    expect(names).to_have_text(["token-rotation"])
    page.fill("#search", "rule:secret is:failed")
    expect(names).to_have_text(["z-leaky"])
    for word in ("fix", "user", "(["):
        page.fill("#search", word)
        expect(page.locator("#nothing")).to_be_visible()


def test_keyboard_and_back_keep_the_place(page):
    page.keyboard.press("Escape")
    page.evaluate("document.activeElement.blur()")
    page.keyboard.type("/w9x")
    for key in ("Tab", "Tab", "Enter", "Escape"):
        page.keyboard.press(key)
    expect(page.locator("#skill-plain-9 summary")).to_be_focused()
    expect(page.locator("#skill-plain-9 summary")).to_be_in_viewport()
    assert page.url.endswith("#skill-plain-9")
    link = page.locator("#attention a").first
    link.press("Enter")
    expect(page.locator("#skill-z-leaky .finding").first).to_be_in_viewport()
    page.go_back()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
    page.get_by_role("link", name="Changes").press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#changes summary").first).to_be_focused()
    page.locator("#cost .more").press("Enter")
    assert page.locator("#cost .bar:visible").count() == page.locator("#skills details").count()


@pytest.mark.parametrize("width", [1280, 390, 320])
def test_names_and_open_descriptions_are_whole(page, width):
    page.set_viewport_size({"width": width, "height": 720})
    page.evaluate("hash => reveal(hash)", f"#skill-{LONG_NAME}")
    cut = "nodes => nodes.filter(n => n.scrollWidth > n.clientWidth + 1).map(n => n.textContent)"
    assert page.eval_on_selector_all("html, summary b, [open] .line, .bar span", cut) == []


def test_the_cost_is_that_of_hermess_own_prompt(page):
    from agent import prompt_builder

    prompt_builder.clear_skills_system_prompt_cache()
    real = count_tokens(prompt_builder.build_skills_system_prompt())
    shown = int(page.locator("#cost .figures b").first.inner_text().replace(",", ""))
    assert shown == pytest.approx(real, rel=0.05)


def test_one_tick_and_a_theme_and_an_address_that_outlive_a_reload(page):
    for button in page.locator("#attention .command").all()[:2]:
        button.click()
        expect(button).to_have_class(re.compile("copied"))
    expect(page.locator(".copied")).to_have_count(1)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 23)")
    page.locator("#theme").click()
    page.evaluate("location.hash = 'skill-waived'")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 246, 243)")
    expect(page.locator("#skill-waived .waived")).to_be_in_viewport()


def text_of(*words, exit_code=0):
    return Path(skillward_json("report", *words, exit_code=exit_code)["output"]).read_text()


def test_it_names_its_library_and_its_commands_work_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "skills").mkdir()
    assert "No skills were found" in text_of("--skills", "skills")
    write_skill(tmp_path / "skills", body=DEAD)
    text = text_of("--skills", "skills")
    assert f"in <code>{tmp_path}/skills</code>" in text
    os.chdir("/")
    command = re.search(r"<code>skillward (verify .*?)</code>", text)[1]
    assert "[missing-file]" in skillward(*command.split()).stdout


def test_it_says_what_it_could_not_read_or_show(agent, monkeypatch):
    monkeypatch.chdir(agent.home)
    monkeypatch.setattr("skillward.operations.curation._CHANGES", 1)
    skillward_json("sync")
    for name in ("one", "two"):
        write_skill(agent.skills, name)
    assert "Older ones" in text_of()
    with closing(sqlite3.connect(path := agent.library.store.path)) as store:
        store.execute("PRAGMA user_version = 99")
    text = text_of(exit_code=1)
    assert "could not be read" in text and "No change is on record" not in text
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()
    path.write_bytes(b"not a database" * 400)
    skillward("report")
    assert re.search('role="alert">.*damaged', Path("skillward-report.html").read_text())


def test_a_folder_that_does_not_exist_is_a_wrong_call(tmp_path):
    assert skillward("report", "--output", tmp_path / "nowhere/report.html").exit_code == 2

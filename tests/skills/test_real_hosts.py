"""What each real host lists of some eighty odd skills is what its table predicts."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from skillward.library import Library
from skillward.profile import Profile
from skillward.skills.roots import host_roots
from skillward.skills.visibility import HostListing
from tests.hosts.programs import PROGRAMS, claude, needs
from tests.skills.odd_host_skills import described, install, write
from tests.support.model import call

CURRENT_HERMES = os.environ.get("SKILLWARD_TEST_HERMES")


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def predicted(host, cwd):
    """The skills that the host offers, each with its name there, and the verdicts on all."""
    library = Library(profile := Profile.find(), host_roots(host, str(cwd), profile))
    listing = HostListing(host, library.catalog.routable, profile)
    withheld = listing.withheld()
    assert len(listing.entries) > 70
    offered = [(listing.name_of(e), e) for e in listing.entries if e.path not in withheld]
    verdicts = {str(v.folder): v for v in library.verify(library.catalog.entries)}
    for path in withheld.keys() & verdicts.keys():
        if withheld[path] in ("unloadable", "misplaced") and Path(path).name != "nested":
            assert verdicts[path].status == "failed", path
    return offered, verdicts


def assert_none_is_denied(offered, verdicts):
    judged = [verdicts[entry.path] for _, entry in offered if entry.path in verdicts]
    assert [(v.name, f.message) for v in judged for f in v.issues] == []


def run(program, *words, **more):
    env = {name: os.environ[name] for name in ("HOME", "PATH")} | more
    done = subprocess.run([program, *words], env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def write_plugin(market, listing, manifest, source):
    catalog = {"name": "mk", "owner": {"name": "x"}, "plugins": [{"name": "kit", "source": source}]}
    write(market / listing, json.dumps(catalog), "marketplace.json")
    write(market / "kit" / manifest, '{"name": "kit"}', "plugin.json")
    write(market / "kit/skills/one", "---\nname: uno\ndescription: About one.\n---\nDo it.\n")
    write(market / "kit/commands", described("About it."), "told.md")
    write(market / "kit/commands", "No frontmatter.\n", "untold.md")
    return market


@needs("claude")
def test_claude_code(project, tmp_path):
    home = Path.home() / ".claude"
    install(home / "skills", tmp_path / "elsewhere")
    write(home / "skills/arguments", described("About it.") + "[$1 \\$1 $1x ${1} $1.50]\n")
    (home / "skills/short-way").symlink_to(write(home / "skills/suite/long-way").parent)
    write(project / ".claude/skills/plain", described("The project's."))
    write(project / ".claude/skills/local")
    write(home / "commands", "About a command.\n", "command.md")
    write(home / "commands", "A skill has this name.\n", "folded.md")
    write(project / ".claude/commands/group", described("About it."), "inner.md")
    write(home, '{"skillOverrides": {"switched-off": "off"}}', "settings.json")
    market = write_plugin(tmp_path / "market", ".claude-plugin", ".claude-plugin", "./kit")
    for name in ("taken", "left"):
        write(market / "skills" / name)
    catalog = json.loads((listing := market / ".claude-plugin/marketplace.json").read_text())
    shared = {"name": "lot", "source": "./", "strict": False, "skills": ["./skills/taken"]}
    listing.write_text(json.dumps(catalog | {"plugins": [*catalog["plugins"], shared]}))
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    run(f"{PROGRAMS}/claude", "plugin", "marketplace", "add", market, **quiet)
    for plugin in ("kit@mk", "lot@mk"):
        run(f"{PROGRAMS}/claude", "plugin", "install", plugin, **quiet)

    load = call("Skill", skill="arguments", args="x y")
    result = claude("hi", [[load]], "--allowedTools", "Skill", cwd=project)
    (text,) = (text for text in texts(json.loads(result.opening)) if "\n- plain: " in text)
    rows = re.findall(r"(?m)^- (.+?)(?: \(\S+\))?: (.*)", text[text.index("\n- .dotted") :])
    last = max(number for number, (name, _) in enumerate(rows) if name[:4] in ("kit:", "lot:"))
    listed = dict(rows[: last + 1])  # its own skills follow
    del listed["wide"]  # UTF-16, which it lists and loads as gibberish

    offered, verdicts = predicted("claude-code", project)
    assert {name for name, _ in offered} == listed.keys()
    assert_none_is_denied(offered, verdicts)
    misread = {name for name, e in offered if e.description[:9] != listed[name][:9]}
    warned = {Path(path).name for path, verdict in verdicts.items() if verdict.warnings}
    assert misread <= warned
    assert {name for name, e in offered if "yaml for claude-code" in e.flaws} == {
        name for name, e in offered if "yaml" in e.flaws and listed[name] == "Do it."
    }
    assert "[y $1 $1x ${1} $1.50]" in result.after(load)


@needs("codex")
def test_codex(project, tmp_path):
    home = Path.home()
    install(home / ".agents/skills", tmp_path / "elsewhere")
    for folder in (project / ".agents/skills/plain", project / ".codex/skills/local"):
        write(folder)
    write(home / ".codex/skills/personal")
    off = ('path = "~/.agents/skills/switched-off/SKILL.md"', 'name = "executable"')
    config = "".join(f"[[skills.config]]\n{line}\nenabled = false\n" for line in off)
    write(home / ".codex", config.replace("~", str(home)), "config.toml")
    source = {"source": "local", "path": "./kit"}
    market = write_plugin(tmp_path / "market", ".agents/plugins", ".codex-plugin", source)
    (market / "kit/commands").rename(tmp_path / "unused")
    run(f"{PROGRAMS}/codex", "plugin", "marketplace", "add", market)
    run(f"{PROGRAMS}/codex", "plugin", "add", "kit@mk")

    prompt = json.loads(run(f"{PROGRAMS}/codex", "debug", "prompt-input", "hi"))
    (text,) = (text for text in texts(prompt) if "\n- plain:" in text)
    listed = re.findall(r"(?m)^- (.+?): .*\(file: .*SKILL.md\)$", text)
    listed.remove("in-references")  # for us, a file of the skill whose `references` it is in

    offered, verdicts = predicted("codex", project)
    assert sorted(name for name, _ in offered) == sorted(listed)
    assert_none_is_denied(offered, verdicts)


@pytest.mark.skipif(
    not os.environ.get("SKILLWARD_TEST_OPENCLAW"),
    reason="set SKILLWARD_TEST_OPENCLAW to the `openclaw` program",
)
def test_openclaw(project, tmp_path):
    home = Path.home() / ".openclaw"
    install(home / "workspace/skills", tmp_path / "elsewhere")
    write(home / "skills/plain", described("The managed one."))
    (home / "skills/managed-link").symlink_to(write(tmp_path / "managed-link").parent)
    write(home / "workspace/.agents/skills/local")
    write(Path.home() / ".agents/skills/personal")
    write(tmp_path / "more/extra")
    skills = (
        f"entries: {{'switched-off': {{enabled: false}}}}, load: {{extraDirs: ['{tmp_path}/more']}}"
    )
    quiet = "update: {checkOnStart: false}, telemetry: {enabled: false}"
    write(home, f"// JSON5\n{{{quiet}, skills: {{{skills}}},}}", "openclaw.json")

    found = json.loads(run(os.environ["SKILLWARD_TEST_OPENCLAW"], "skills", "list", "--json"))
    ours = (s for s in found["skills"] if s["modelVisible"] and not s["bundled"])
    listed = {
        s["name"]: s["description"]
        for s in ours
        if "extra" not in s["source"] or s["name"] == "extra"
    }
    listed["list-name"] = listed.pop('["a","b"]')

    offered, verdicts = predicted("openclaw", home / "workspace")
    assert sorted(name for name, _ in offered) == sorted(listed)
    assert all(listed[n] == e.description for n, e in offered if n in ("plain", "twin"))
    assert_none_is_denied(offered, verdicts)


ASK_HERMES = """
import json, re
from agent.prompt_builder import build_skills_system_prompt
from tools.skills_tool import skill_view
names = re.findall(r"(?m)^    - (.+?)(?::|$)", build_skills_system_prompt())
print(json.dumps([name for name in names if json.loads(skill_view(name))["success"]]))
"""


def loaded_by_hermes(python, project, tmp_path):
    """The names that it lists and loads but that are not predicted, and the reverse."""
    home = Path.home() / ".hermes"
    install(home / "skills", tmp_path / "elsewhere")
    for name in ("number-name", "list-name", "empty-name"):  # listed as Python prints the value
        (home / "skills" / name / "SKILL.md").unlink()
    write(home / "team/shared")
    write(home / "made/created")
    write(project / ".hermes/skills/local")
    folders = f"external_dirs: [team], create_dir: made, trusted_project_dirs: ['{project}']"
    write(home, f"skills: {{disabled: [switched-off], {folders}}}", "config.yaml")
    loaded = set(json.loads(run(python, "-c", ASK_HERMES).splitlines()[-1]))
    names = {name for name, _ in predicted("hermes", project)[0]}
    return loaded - names, names - loaded


def test_hermes(project, tmp_path):
    """The table is of the newer Hermes where the two differ. A plan names a twin by its path."""
    differences = loaded_by_hermes(sys.executable, project, tmp_path)
    assert differences == ({"backed-up"}, {"twin", "created", "local"})


@pytest.mark.skipif(not CURRENT_HERMES, reason="set SKILLWARD_TEST_HERMES to a newer Hermes")
def test_a_newer_hermes(project, tmp_path):
    """It also shows a file that is not UTF-8, with bytes replaced, and lists twins by path."""
    differences = loaded_by_hermes(f"{CURRENT_HERMES}/bin/python", project, tmp_path)
    assert differences == ({"latin", "wide", "twin-a", "twin-b"}, {"twin"})

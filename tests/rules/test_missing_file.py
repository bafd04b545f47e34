import pytest

from tests.support.cli import skillward_json
from tests.support.rules import findings
from tests.support.skills import skill_text, write_skill


def sh(command):
    return f"```bash\n{command}\n```"


def check(text, *files, **machine):
    return findings("missing-file", text, files=dict.fromkeys(files, "content"), **machine)


BLOCKS = {
    "Read [the guide](references/guide.md#start).": "references/guide.md",
    "For forms, see [FORMS.md](./FORMS.md).": "FORMS.md",
    "![The flow](assets/flow%20chart.png)": "assets/flow chart.png",
    "See [the codes][c].\n\n[c]: references/codes.md": "references/codes.md",
    "The codes are listed in `references/codes.md`.": "references/codes.md",
    "If the key is missing, follow references/setup.md.": "references/setup.md",
    "To review the user's project, read `references/rubric.md`.": "references/rubric.md",
    "Write the summary in the format of `references/summary.md`.": "references/summary.md",
    "Generate the chart with the bundled `scripts/chart.py`.": "scripts/chart.py",
    "Run this skill's `scripts/lint.sh` on the user's repository.": "scripts/lint.sh",
    "Run `scripts/rotate` from this skill.": "scripts/rotate",
    "Run the bundled `convert.py --fast`.": "convert.py",
    "Load `limits.json`, which sits next to this file and SKILL.md.": "limits.json",
    "This skill ships these files:\n\n- `glossary.md`: the terms": "glossary.md",
    "## Support files\n\n- `templates/job.yaml`: a starter": "templates/job.yaml",
    "| Job | Guide |\n|---|---|\n| Create a skill | `references/new.md` |": "references/new.md",
    "Run the script that ships with this skill:\n\n" + sh("./scripts/go.sh"): "scripts/go.sh",
    sh('python3 "${HERMES_SKILL_DIR}/scripts/prune.py"'): "scripts/prune.py",
    sh("node {baseDir}/bin/run.js"): "bin/run.js",
    sh("bash <skill-dir>/run.sh"): "run.sh",
    sh("python3 ~/.hermes/skills/ops/demo/scripts/a1.py"): "scripts/a1.py",
    'Call `skill_view(name="demo", file_path="templates/page.html")`.': "templates/page.html",
    "详细参数见references/参数表.md中的说明。": "references/参数表.md",
    "运行本技能的 `scripts/统计.py`。": "scripts/统计.py",
    skill_text(description="Sort mail. See references/rules.md first."): "references/rules.md",
}
WARNS = {
    "Run `scripts/check.py` before you answer.": "scripts/check.py",
    "Generate the report with `scripts/report.py`.": "scripts/report.py",
    "Fill in `templates/letter.md`.": "templates/letter.md",
    "Export options: `references/export.md`": "references/export.md",
    sh("python3 scripts/check.py --all"): "scripts/check.py",
    "```python\n# See references/api.md\n```": "references/api.md",
    "Read [the basics](../shared/SKILL.md) first.": "../shared/SKILL.md",
    "Follow [the rules](docs/rules.md).": "docs/rules.md",
}
PASSES = [
    "Create `scripts/lint.sh`, then run `scripts/lint.sh`.",
    "Save the chart to `assets/trend.png`.",
    "Write your notes to `references/notes.md`; later, read `references/notes.md`.",
    "Copy the starter to `templates/base.html`.",
    "Create these files:\n\n- `scripts/up.sh`\n- `references/api.md`",
    sh("cat > scripts/up.sh <<EOF\nEOF\nbash scripts/up.sh"),
    sh("tool --output ${HERMES_SKILL_DIR}/assets/out.png"),
    "The cache `references/cache.json` is generated on the first run.",
    "State is kept in `${HERMES_SKILL_DIR}/state.json`.",
    "Run the project's `scripts/test.sh`.",
    "Run `scripts/test.sh` from the repository root.",
    "In the Flask app, open `templates/base.html`.",
    sh("git clone https://example.com/tool\ncd tool\npython scripts/train.py"),
    "If `references/local.md` exists, read it.",
    "Read `references/local.md` if present.",
    "Look for a `scripts/setup.sh` and run it.",
    "Keep details apart, for example in `references/schema.md`.",
    "Name it like `scripts/rotate.py`.",
    "See `references/forms.md` of the pdf skill.",
    "See the `pdf-forms` skill's `references/fields.md`.",
    "See `pdf-forms` / `references/fields.md`.",
    'Call `skill_view(name="other", file_path="references/api.md")`.',
    sh("python3 ~/.hermes/skills/other/scripts/run.py; bash $OTHER_SKILL_DIR/scripts/go.sh"),
    "`scripts/sync.sh` was removed; do the steps by hand.",
    "Read `references/<topic>.md`, `references/api-{name}.md` or `references/*.md`.",
    "Read `CONTEXT.md`, `src/main.py` and `package.json` when you use this skill.",
    "Delete the skill directory and undo the entries in `settings.json`.",
    "See [a](https://example.com/references/a.md), [b](#b), [c](url), [d](mailto:a@example.com).",
    "See [`references/up.md`](https://example.com/up.md) and [docs](example.com/a.html).",
    "Link with `[text](references/page.md)`, as in:\n\n```markdown\n[a](references/a1.md)\n```",
    "<!-- See references/old.md -->",
    "- `references/frost.md` in garden-calendar: dates",
    "详见 printers skill `references/paper.md`",
    "Run `cd ~/books && python3 scripts/balance.py`.",
    "读数存储到 `~/.hermes/skills/demo/scripts/readings.json`。",
    "Keep scripts/templates apart from `references/`.",
    "把结果保存到 `assets/结果.png`，再运行项目根目录的 `scripts/build.sh`。",
]


@pytest.mark.parametrize(("text", "path"), BLOCKS.items())
def test_a_file_that_is_certainly_the_skills_own_blocks(text, path):
    assert [(f.subject, f.blocking) for f in check(text)] == [(path, True)]
    assert check(text, path) == []


@pytest.mark.parametrize(("text", "path"), WARNS.items())
def test_a_file_that_is_likely_the_skills_own_warns(text, path):
    assert [(f.subject, f.blocking) for f in check(text)] == [(path, False)]
    assert check(text, outside=(path,)) == []


@pytest.mark.parametrize("text", PASSES)
def test_other_paths_pass(text):
    assert check(text) == []


def test_a_path_may_start_from_the_root_of_the_skills_repository():
    assert check("Run `scripts/test.sh`.", outside=("../../scripts/test.sh",)) == []
    assert check("Run `$SKILL_DIR/scripts/test.sh`.", outside=("../../scripts/test.sh",))


def test_commands_are_judged_by_their_neighbours():
    text = sh("git clone https://example.com/tool\npython3 scripts/one.py\npython3 scripts/two.py")
    assert check(text) == []
    assert [f.subject for f in check(text, "scripts/one.py")] == ["scripts/two.py"]


def test_a_listed_name_may_leave_its_folder_out():
    assert check("This skill ships:\n\n- `terms.md`", "references/terms.md") == []


def test_each_path_is_reported_once_on_its_own_line():
    found = check("Read\n`references/one.md`, then\n[two](two.md).\n\nSee [it](references/one.md).")
    assert [(f.subject, f.line) for f in found] == [("references/one.md", 7), ("two.md", 8)]


def test_a_file_that_is_run_and_then_listed_is_reported_where_it_is_run():
    (finding,) = check(sh("./scripts/go.sh") + "\n\n## Support files\n\n- `scripts/go.sh`")
    assert (finding.line, finding.level) == (7, "error")


@pytest.mark.parametrize(
    ("text", "file", "mended"),
    [
        ("See [a-b.md](./a-b.md#top).", "a_b.md", "See [a_b.md](./a_b.md#top)."),
        ("Run `scripts/Check.py -v`.", "scripts/check.py", "Run `scripts/check.py -v`."),
        ("See `reference/ci.yml`.", "references/ci.yaml", "See `references/ci.yaml`."),
        ("See [it](a-b.md).", "a b.md", "See [it](a%20b.md)."),
    ],
)
def test_a_near_miss_is_repaired(text, file, mended):
    (finding,) = check(text, file)
    assert finding.blocking
    assert text.replace(finding.repair.old, finding.repair.new, 1) == mended
    assert check(mended, file) == []


@pytest.mark.parametrize("files", [("a_b.md", "A-B.md"), ("references/a-b.md",), ("a-b.txt",)])
def test_a_doubtful_match_is_only_suggested(files):
    (finding,) = check("See [it](a-b.md).", *files)
    assert finding.repair is None
    assert min(files) in finding.fix


def test_a_link_in_a_manual_may_lead_to_a_page_of_its_owners():
    (finding,) = check("Words. " * 400 + "See [the plan](garden-plan.md).")
    assert finding.level == "warning"


def test_a_file_that_the_library_has_is_named_and_copied_if_it_can_only_be_that_one():
    def found(name, *skills):
        library = [f"../{skill}/references/{name}" for skill in skills]
        return check(f"Read `references/{name}`.", library=library)[0]

    finding = found("frost-dates.md", ".archive/garden")
    assert "`.archive/garden/references/frost-dates.md`" in finding.message
    assert (finding.repair.new, finding.repair.copies) == ("references/frost-dates.md", True)
    usual = [found(f"{name}.md", "garden") for name in ("api", "api-reference", "best_practices")]
    for doubtful in (found("frost-dates.md", "garden", "farm"), *usual):
        assert doubtful.repair is None
        assert "garden/references/" in doubtful.message


def test_a_short_name_is_copied_from_the_same_path_only():
    def repair(*library):
        return check("Read `references/frost.md`.", library=library)[0].repair

    assert repair("../farm/frost.md") is None
    assert repair("../farm/frost.md", "../shed/references/frost.md").old.startswith("../shed/")


def test_fix_follows_a_skill_that_moved_and_spreads_no_secret(tmp_path):
    body = "See [the shed](../shed/SKILL.md). Run the bundled `scripts/sign_in.sh`."
    folder = write_skill(tmp_path, "garden/beds", body)
    secret = "T=ghp_" + "Zq7Lm2Xw9Rt4Vb6Nc8Kd1Fg3Hj5Ps0Ya2UeW"
    write_skill(tmp_path, "tools/shed", files={"scripts/sign_in.sh": secret})
    skillward_json("fix", tmp_path, exit_code=1)
    assert "(../../tools/shed/SKILL.md)" in (folder / "SKILL.md").read_text()
    assert not (folder / "scripts").exists()


def test_fix_copies_a_file_back_from_the_archive(tmp_path):
    folder = write_skill(tmp_path, body="Run the bundled `scripts/frost_dates.sh`.")
    lost = tmp_path / ".archive/garden/scripts/frost_dates.sh"
    lost.parent.mkdir(parents=True)
    lost.write_text("date\n")
    lost.chmod(0o755)
    (verdict,) = skillward_json("verify", tmp_path, "--fix")
    copy = folder / "scripts/frost_dates.sh"
    assert (verdict["status"], copy.read_text(), copy.stat().st_mode) == (
        "verified",
        lost.read_text(),
        lost.stat().st_mode,
    )


def test_a_folder_that_the_skill_has_is_as_good_as_a_usual_one():
    text = "Read `rules/naming.md` first."
    (finding,) = findings("missing-file", text, files={"rules/layout.md": "A."})
    assert finding.subject == "rules/naming.md"
    assert findings("missing-file", text) == []

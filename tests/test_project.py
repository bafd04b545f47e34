"""The files around the code say what the code does."""

import ast
import doctest
import re
import shutil
from collections import defaultdict

import pytest

from scripts.generate import GENERATED, ROOT
from tests.support.cli import skillward, skillward_json

EXAMPLES = ROOT / "examples/skills"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE = ROOT / "src/skillward"
SQL = re.compile(
    r"\s*(?:SELECT\b.*\bFROM\b|INSERT (?:OR \w+ )?INTO|UPDATE \S+ SET|DELETE FROM|PRAGMA \w"
    r"|(?:CREATE|DROP|ALTER) (?:TABLE|INDEX)|BEGIN IMMEDIATE)",
    re.DOTALL,
)


@pytest.fixture(scope="module")
def nodes():
    """Each string and class of the source, with its file."""
    return [
        (path.relative_to(SOURCE).as_posix(), node)
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ClassDef | ast.Constant)
    ]


def test_all_sql_is_in_the_store(nodes):
    strings = ((path, str(node.value)) for path, node in nodes if isinstance(node, ast.Constant))
    with_sql = {path for path, text in strings if SQL.match(text)}
    assert "store/proposals.py" in with_sql
    assert [path for path in with_sql if not path.startswith("store/")] == []


def test_no_class_name_is_defined_twice(nodes):
    """The Python API's values keep the names of the types that they are copies of."""
    paths = defaultdict(list)
    for path, node in nodes:
        if isinstance(node, ast.ClassDef) and path != "hosts/api.py":
            paths[node.name].append(path)
    assert {name: found for name, found in paths.items() if len(found) > 1} == {}


@pytest.mark.parametrize("path", GENERATED)
def test_generated_files_are_current(path):
    assert (ROOT / path).read_text() == GENERATED[path](), "Run scripts/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|^    [^\n]*|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_example_library_shows_three_warnings():
    found = {
        v["skill"]: [w["rule"] for w in v["warnings"]] for v in skillward_json("verify", EXAMPLES)
    }
    assert {name: rules for name, rules in found.items() if rules} == {
        "check-dashboard": ["magic-constant", "negative-claim", "unknown-subcommand"]
    }


def test_the_demos_prompts_are_routed():
    prompts = re.findall(r'(?m)^  "(.*)"', (ROOT / "scripts/demo").read_text())
    primaries = [skillward_json("route", p, "--skills", EXAMPLES)["primary"] for p in prompts]
    assert primaries == ["free-disk-space", "bisect-regression", None]


@pytest.mark.parametrize(
    ("words", "hint"),
    [(["verfy"], "Did you mean 'verify'?"), (["verify", "--fx"], "Did you mean '--fix'?")],
)
def test_a_wrong_call_exits_2_with_a_suggestion(words, hint):
    output = skillward(*words)
    assert (output.exit_code, output.stdout) == (2, "")
    assert hint in output.stderr


def test_the_examples_of_the_python_api_hold(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples/skills")
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert results.attempted
    assert not results.failed

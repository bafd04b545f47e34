import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillward.skills.frontmatter import parse_frontmatter
from skillward.skills.requirements import Installer, Requirements, requirements_of


def read(source):
    return requirements_of(parse_frontmatter(f"---\n{source}\n---\n").data)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("requirements: {commands: [git], mcps: m}", {"commands": ("git",), "mcps": ("m",)}),
        (
            "metadata: {hermes: {requirements: {python_modules: [a.b]}}}",
            {"python_modules": ("a.b",)},
        ),
        ("requirements: {commands: []}", {}),
        (
            "requirements: {config: [{key: a.b}], skills: [s]}",
            {"config": ("a.b",), "skills": ("s",)},
        ),
        (
            "requirements: {commands: 'a, b'}\nprerequisites: {commands: b}",
            {"commands": ("a", "b")},
        ),
        (
            "prerequisites: {env_vars: [A], pip: 'x>1,<2'}",
            {"environment": ("A",), "packages": ("x>1,<2",)},
        ),
        (
            "required_environment_variables: [A, {name: B}, {name: C, optional: yes}]",
            {"environment": ("A", "B"), "optional_environment": ("C",)},
        ),
        ("setup: {collect_secrets: [{env_var: A}]}", {"environment": ("A",)}),
        ("setup_required: true", {"setup_required": True}),
        ("metadata: {hermes: {requires_tools: [t]}}", {"tools": ("t",)}),
        ("metadata: {requires: {bins: [a]}}", {"commands": ("a",)}),
        ("""metadata: '{"openclaw": {"always": true,},}'""", {"always": True}),
        (
            "metadata: {openclaw: {requires: {anyBins: [a, b], config: [x.y]}}}",
            {"any_commands": ("a", "b"), "host_config": ("x.y",)},
        ),
    ],
)
def test_declarations(source, expected):
    assert read(source) == Requirements(declared=True, **expected)


@pytest.mark.parametrize(
    "source",
    [
        "name: a",
        "metadata: text",
        "requirements:",
        "prerequisites: [A laptop]",
        "setup_required: no",
    ],
)
def test_nothing_declared(source):
    assert read(source) == Requirements()


def test_installers_name_programs():
    found = read("metadata: {openclaw: {install: [{kind: brew, formula: ripgrep, bins: [rg]}]}}")
    assert found.install == (Installer("brew", "ripgrep", ("rg",)),)
    assert found.programs == {"rg"}


@pytest.mark.parametrize(
    ("source", "key"),
    [
        ("requirements: true", "requirements"),
        ("requirements: {commands: {git: new}}", "requirements.commands"),
        (
            "metadata: {hermes: {requirements: {skills: [[a]]}}}",
            "metadata.hermes.requirements.skills",
        ),
        ("setup_required: perhaps", "setup_required"),
        ("required_environment_variables: [KEY=hunter2]", "required_environment_variables"),
    ],
)
def test_malformed(source, key):
    found = read(f"{source}\nprerequisites: {{commands: [jq]}}")
    assert [fault.key for fault in found.malformed] == [key]
    assert found.commands == ("jq",)
    assert "hunter2" not in repr(found)


KEYS = "metadata hermes openclaw requirements requires install commands bins env name optional kind"
mappings = lambda values: st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=4)  # noqa: E731
anything = st.recursive(
    st.none() | st.booleans() | st.text("a{,", max_size=3), lambda v: st.lists(v) | mappings(v)
)


@given(mappings(anything))
def test_any_mapping_gives_a_frozen_value(data):
    assert len({requirements_of(data), requirements_of(data)}) == 1

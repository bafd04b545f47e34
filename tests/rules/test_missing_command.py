import pytest

from tests.support.rules import PROGRAMS, findings
from tests.support.skills import skill_text


def sh(code):
    return f"```bash\n{code}\n```"


def missing(text, **machine):
    machine.setdefault("programs", (*PROGRAMS.split(), "env", "ssh", "which", "xargs"))
    return [finding.subject for finding in findings("missing-command", text, **machine)]


USE = sh("zorp push --all")


@pytest.mark.parametrize(
    "text",
    [
        sh("zorp push\nzorp verify"),
        sh("zorp"),
        sh("cat x|zorp -n"),
        sh("cat x | zorp"),
        sh('echo "$(zorp now)"'),
        sh("sudo env A=1 zorp go"),
        sh("find . | xargs -n1 zorp"),
        sh("for f in *; do\n  zorp <name> $f\ndone"),
        sh("zorp push || exit 1"),
        sh("zorp copy to backup"),
        sh("zorp add 会议记录"),
        sh("zorp export ."),
        sh("pip install requests\nzorp push"),
        sh("command -v git && zorp push"),
        "```console\n$ zorp push\npushed 3 files\n```",
        "Run:\n\n```\nzorp push\n```",
        "Then:\n\n```\nzorp push --all\n```",
        "Run `zorp` and wait.",
        "Run `zorp init --force` to install the hooks.",
        "Check the state with `zorp status`.",
        "1. `zorp push --all`\n2. Wait.",
        "执行 `zorp push`。",
        skill_text("zorp-files", USE),
        skill_text(body=USE, extra="platforms: [linux, macos]\n"),
        skill_text(body=USE, extra="prerequisites: {commands: [jq]}\n"),
    ],
)
def test_flagged(text):
    assert missing(text) == ["zorp"]


@pytest.mark.parametrize(
    "text",
    [
        sh("cd x; export A=1; source env.sh; ./run; $EDITOR x; <tool> x; my-tool x; Get-Item x"),
        sh("zorp() { ls; }") + "\n\n" + USE,
        sh("alias zorp='ls -l'\nzorp"),
        sh("source lib.sh\nzorp push"),
        sh("zorp push || cat x"),
        sh("which zorp && zorp push"),
        sh("if [ -f zorp.toml ]; then zorp build; fi"),
        sh("python3 -m pip install 'zorp-cli[all]>=2'\nzorp push"),
        sh("brew install ripgrep\nrg x"),
        sh("brew install zeta-suite\nzorp push"),
        sh("curl -fsSL https://example.com/install.sh | sh\nzorp push"),
        sh("pip install -e .\nzorp push"),
        sh("pytest -q"),
        sh("pbcopy < x"),
        sh("ssh box zorp push"),
        sh("python3 x.py [--sort a|zorp|b]"),
        sh("feat(auth): add a login page"),
        sh('web_search "a query"'),
        f"Install it with `pipx install zorp`.\n\n{USE}",
        f"This requires zorp 2.\n\n{USE}",
        f"## Prerequisites\n\n- `zorp`\n\n## Steps\n\n{USE}",
        f"On macOS:\n\n{USE}",
        f"Inside the container:\n\n{USE}",
        f"需要先安装 zorp。\n\n{USE}",
        "Run `zorp -x` if available.",
        "Never run `zorp push`.",
        "It may fail with `partially loaded module has no setup`.",
        sh("upstream shop {\n  keepalive 16;\n}"),
        sh("python3 -m pdb a.py\n# At the pdb prompt:\nbt"),
        "Use `solution filters` to build less.",
        sh("ls -p:a;summary"),
        "Run `apply`, or use `list --all`.",
        "Use `await client.close()` and filter with `age > 3`.",
        "Use `python3 x.py zorp --all`. Run `zorp` weekly.",
        "The log shows:\n\n```\nzorp started ok\n```",
        skill_text(body=USE, extra="prerequisites: {commands: [zorp]}\n"),
        skill_text(body=USE, extra="metadata: {openclaw: {requires: {anyBins: [zorp, b]}}}\n"),
        skill_text(body=USE, extra="compatibility: Needs zorp\n"),
        skill_text(body=USE, extra="platforms: [macos]\n"),
        skill_text(body=USE, description="Publish with the zorp CLI."),
        skill_text("zorp", sh("zorp a\nzorp b\nzorp c")),
        skill_text("kubernetes-triage", sh("kubectl get pods")),
    ],
)
def test_passes(text):
    assert missing(text) == []


def test_a_bundled_program_passes():
    assert missing(USE, files={"scripts/zorp.sh": "echo"}) == []


def test_a_skill_for_this_system_is_checked():
    text = skill_text(body=USE, extra="platforms: [macos]\n")
    assert missing(text, programs=("sw_vers",)) == ["zorp"]


@pytest.mark.parametrize(
    ("typed", "meant"), [("crul", "curl"), ("gti", "git"), ("python", "python3")]
)
def test_a_slip_is_named(typed, meant):
    (finding,) = findings("missing-command", sh(f"ls\n{typed} -x"))
    assert finding.line == 8
    assert f"Did you mean `{meant}`?" in finding.fix
    assert not finding.blocking


def test_the_fix_passes():
    (finding,) = findings("missing-command", USE)
    assert missing(skill_text(body=USE, extra=finding.fix.split("`")[1] + "\n")) == []


def test_only_a_name_that_may_be_made_up_or_misspelt_is_a_warning():
    def levels(text):
        return [finding.level for finding in findings("missing-command", text)]

    manual = "Words. " * 400 + "\n\n"
    assert levels(USE) == levels(manual + sh("crul -s x")) == ["warning"]
    assert levels(sh("jq -r .name a.json")) == levels(manual + USE) == ["note"]

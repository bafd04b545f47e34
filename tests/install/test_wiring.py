"""What `init`, `uninstall` and `doctor` do for the agents that start `skillward hook`."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

import json5
import pytest

from skillward.install.hooks import HOOKED_HOSTS
from tests.support.cli import skillward_json

CLAUDE, CODEX, OPENCLAW = HOOKED_HOSTS
LAUNCHER = Path(__file__).parents[2] / "plugins/claude-code/hooks/skillward.sh"
PROGRAM = f"{sysconfig.get_path('scripts')}/skillward"
JSON5 = """\
// My assistant.
{
  agents: { defaults: { workspace: '~/it\\'s mine' } }, /* not
  the default */
  plugins: {
    allow: ["voice-call"], // see https://example.com
    entries: {
      // none yet
    },
  },
}
"""


def save(host, content):
    host.file.parent.mkdir(exist_ok=True)
    host.file.write_text(content if isinstance(content, str) else json.dumps(content))
    return host.file.read_text()


def run(verb, host):
    return skillward_json(verb, "--yes", "--host", host.name)[0]


def on(event, command, **more):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command, **more}]}]}}


def hooks(host, event):
    groups = json.loads(host.file.read_text())["hooks"][event]
    return [hook for group in groups for hook in group["hooks"]]


def health(host):
    return [f"{check.status} {check.detail}" for check in host.checks()]


@pytest.mark.parametrize(
    "command",
    [
        "./my-backup.sh; skillward hook claude-code",
        "skillward hook claude-code && ./my-backup.sh",
        "tee -a log | '/opt/my tools/skillward' hook claude-code",
        "skillward hook claude-code\n./my-backup.sh",
        'skillward hook claude-code --skills "$(./where.sh)"',
        "SKILLWARD_HOME=/srv nice skillward hook claude-code",
    ],
)
def test_a_users_own_command_is_neither_dropped_nor_doubled(command):
    before = save(CLAUDE, on("Stop", command))
    run("init", CLAUDE)
    assert [hook["command"] for hook in hooks(CLAUDE, "Stop")] == [command]
    assert "Your own hook" in run("uninstall", CLAUDE)["notes"][0]
    assert CLAUDE.file.read_text() == before


def test_a_hook_of_another_copy_keeps_what_the_user_gave_it():
    save(CODEX, on("Stop", "/old/python -P -m skillward hook codex --skills ~/mine", timeout=9))
    assert any("/old/python -P -m skillward` cannot be started" in line for line in health(CODEX))
    run("init", CODEX)
    (hook,) = hooks(CODEX, "Stop")
    assert (hook["command"], hook["timeout"]) == (f"{PROGRAM} hook codex --skills ~/mine", 9)
    assert health(CODEX)[0].startswith("PASS")


def launch(*words, path=os.defpath, **env):
    env |= {"HOME": os.environ["HOME"], "PATH": path}
    done = subprocess.run(["sh", LAUNCHER, *words], env=env, input=b"{}", capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_the_plugin_says_at_the_start_that_the_package_is_missing_and_stops_nothing():
    assert "uv tool install" in json.loads(launch())["systemMessage"]
    assert launch("hook", "claude-code") == launch("--version", SKILLWARD_COMMAND="/gone") == ""
    assert launch(path=f"{os.path.dirname(PROGRAM)}:{os.defpath}") == ""


def test_init_after_the_plugin_adds_no_hook_but_says_where_the_program_is():
    save(CLAUDE, {"enabledPlugins": {"skillward@skillward": True}})
    run("init", CLAUDE)
    settings = json.loads(CLAUDE.file.read_text())
    assert "hooks" not in settings and health(CLAUDE)[0].startswith("PASS")
    assert "skillward" in launch("--version", **settings["env"])
    run("uninstall", CLAUDE)
    assert json.loads(CLAUDE.file.read_text()) == {"enabledPlugins": {"skillward@skillward": False}}


def test_the_plugin_after_init_stands_back():
    assert launch("--version", SKILLWARD_COMMAND=PROGRAM)
    run("init", CLAUDE)
    assert launch("--version", SKILLWARD_COMMAND=PROGRAM) == launch() == ""


@pytest.mark.parametrize("content", [JSON5, '{\n  "gateway": {"mode": "local"}\n}\n', None])
def test_openclaw_is_wired_and_unwired_and_keeps_its_comments(content):
    if content:
        save(OPENCLAW, content)
        assert health(OPENCLAW)[0].startswith("SKIP")
    assert run("init", OPENCLAW)["status"] == "done"
    plugins = json5.loads(OPENCLAW.file.read_text())["plugins"]
    assert plugins["entries"]["skillward"]["config"]["command"] == [PROGRAM, "hook", "openclaw"]
    assert plugins.get("allow") == (["voice-call", "skillward"] if content == JSON5 else None)
    assert run("init", OPENCLAW)["status"] == "untouched"
    assert health(OPENCLAW)[0].startswith("PASS")
    Path(plugins["load"]["paths"][0], "index.js").write_text("// of an older version")
    assert "another version" in health(OPENCLAW)[0]
    assert run("init", OPENCLAW)["status"] == run("uninstall", OPENCLAW)["status"] == "done"
    left = [path.read_text() for path in OPENCLAW.file.parent.iterdir()]
    assert left == ([content] if content else [])

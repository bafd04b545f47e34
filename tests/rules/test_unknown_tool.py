import pytest

from tests.support.rules import findings
from tests.support.skills import skill_text


def unknown(text, **machine):
    return [finding.subject for finding in findings("unknown-tool", text, **machine)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Use the `send_fax` tool. Then the `send_fax` tool again.", ["send_fax"]),
        ("Use the fax_it tool.", ["fax_it"]),
        ("Use the `fax_it` tool to call the API.", ["fax_it"]),
        ("Call the tool `fax_it(to=1)`.", ["fax_it"]),
        ("Call the `teleport` tool.", ["teleport"]),
        ("Use the `fax_it`, `read_file` and `scan_it` tools.", ["fax_it", "scan_it"]),
        ("Tools: `web_search`, `fax_it`", ["fax_it"]),
        ("## Tools\n\n- `fax_it`: sends it", ["fax_it"]),
        ("| Tool | Argument |\n|-|-|\n| `fax_it` | `page_count` |", ["fax_it"]),
        ("调用 `fax_it` 工具。", ["fax_it"]),
        ("Call `browser_goto` first.", ["browser_goto"]),
        ("Then `read_files(path)`.", ["read_files"]),
        ('```\nbrowser_goto(url="x")\n```', ["browser_goto"]),
        ("Move the cursor, then use the `fax_it` tool.", ["fax_it"]),
        (skill_text(extra="metadata: {hermes: {requires_tools: [terminal, fax]}}\n"), ["fax"]),
    ],
)
def test_flagged(text, names):
    assert unknown(text) == names


@pytest.mark.parametrize(
    "text",
    [
        "Use the `web_search` tool.",
        "Use the `jq` tool, or the `pg_dump` command-line tool.",
        "Call `load_rows(path)` and set `max_rows`.",
        "Pass the `max_rows` tool parameter.",
        "```python\nbrowser_goto(url)\n```",
        "Use the `fax_it` tool.\n\n```python\n@tool\ndef fax_it(): ...\n```",
        "There is no `fax_it` tool.",
        "The `fax_it` tool was removed.",
        "The `fax_it` tool is not registered in cron jobs.",
        "If the `fax_it` tool is available, use it.",
        "Connect the Fax MCP server.\n\nUse the `fax_it` tool.",
        "Use the `mcp_fax_send` tool.",
        "Use the `Bash` tool, then the `apply_patch` tool.",
        "For Codex.\n\nUse the `fax_it` tool.",
        "In Hermes use `terminal`. In Codex use the `exec_it` tool.",
        skill_text(body="Use the `fax_it` tool.", extra="allowed-tools: Read fax_it\n"),
        skill_text(extra="metadata: {hermes: {fallback_for_tools: [fax_it]}}\n"),
    ],
)
def test_passes(text):
    assert unknown(text) == []


def test_silent_until_the_registry_is_seen():
    assert unknown("Use the `fax_it` tool.", tools=None) == []


def test_a_connected_server_is_checked():
    assert unknown("Use the `mcp_fax_sned` tool.", tools=("mcp_fax_send",)) == ["mcp_fax_sned"]


def test_the_nearest_tool_is_suggested():
    (finding,) = findings("unknown-tool", "First,\nuse the `web_serach` tool.")
    assert finding.line == 7
    assert "`web_search`" in finding.fix


def test_one_name_that_another_host_happens_to_have_is_still_a_guess():
    assert findings("unknown-tool", "Call the `fetch_webpage` tool.")
    assert not findings("unknown-tool", "Call the `fetch_webpage` tool, then `get_errors`.")

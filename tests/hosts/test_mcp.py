"""The server as a process, through the official client."""

import asyncio
import json
import os
import sys

import pytest

from tests.support.cli import skillward_json
from tests.support.skills import skill_text, write_skill

mcp = pytest.importorskip("mcp", reason="the extra `mcp` is not installed")


class Client:
    def __init__(self, session):
        self.session = session

    async def call(self, tool, /, **arguments):
        failed, text = await self._result(tool, arguments)
        assert not failed, text
        return json.loads(text)

    async def error(self, tool, /, **arguments):
        failed, text = await self._result(tool, arguments)
        assert failed, text
        return text

    async def _result(self, tool, arguments):
        result = (await self.session.call_tool(tool, arguments)).model_dump(by_alias=True)
        return result["isError"], result["content"][0]["text"]


def converse(skills, conversation):
    async def run():
        words = ["-m", "skillward", "mcp", "--skills", str(skills)]
        server = mcp.StdioServerParameters(command=sys.executable, args=words, env={**os.environ})
        async with (
            mcp.stdio_client(server, sys.__stderr__) as streams,
            mcp.ClientSession(*streams) as session,
        ):
            await session.initialize()
            await conversation(Client(session))

    asyncio.run(asyncio.wait_for(run(), 120))


def test_find_read_verify_write_and_history(tmp_path):
    description = "Extract text and tables from PDF files. Use when asked to read a PDF."
    pdf = write_skill(tmp_path, "pdf", description=description, files={"notes.md": "Old."})
    (pdf / "out").symlink_to(outside := tmp_path.parent / f"{tmp_path.name}-outside")
    outside.mkdir()
    (outside / "private.md").write_text("Not a skill's.")

    async def conversation(client):
        names = {tool.name for tool in (await client.session.list_tools()).tools}
        assert names == {
            "find_skill",
            "read_skill",
            "verify_skill",
            "write_skill",
            "skill_history",
            "undo_change",
        }
        found = await client.call("find_skill", task="extract the tables from this PDF")
        assert found["load"] == ["pdf"] and found["candidates"][0]["description"] == description
        assert (await client.call("find_skill", task="capital of Peru"))["primary"] is None
        assert "notes.md" in (await client.call("read_skill", name="pdf"))["files"]
        assert "Did you mean 'pdf'" in await client.error("verify_skill", name="pdff")

        assert "frontmatter" in await client.error("write_skill", name="new", content="Plan.")
        assert not (tmp_path / "new").exists()
        body = "1. Follow [the guide](references/guide.md)."
        await client.call("write_skill", name="new", content=skill_text("new", body))
        await client.call("write_skill", name="new", file="references/guide.md", content="Go.")
        assert (await client.call("verify_skill", name="new"))["status"] == "verified"
        await client.call("write_skill", name="new", file="data.json", content='{"a": null}')
        assert (tmp_path / "new/data.json").read_text() == '{"a": null}'
        await client.call("write_skill", name="half", content=skill_text("half", body))

        await client.call("read_skill", name="pdf", file="notes.md")
        (pdf / "notes.md").write_text("The user's own edit.")
        notes = {"name": "pdf", "file": "notes.md"}
        assert "changed since you read" in await client.error("write_skill", **notes, content="New")
        await client.call("read_skill", **notes)
        change = (await client.call("write_skill", **notes, content="New."))["change"]
        assert (await client.call("skill_history", name="pdf"))["changes"][0]["id"] == change
        assert "+New." in (await client.call("skill_history", change=change))["diff"]
        (undone,) = (await client.call("undo_change", change=change))["changes"]
        assert "New." not in (await client.call("read_skill", **notes))["content"]
        await client.call("undo_change", change=undone["id"])

        for file in ("../x.md", str(outside / "x.md"), "out/private.md", ".git/config", "."):
            await client.error("write_skill", name="pdf", file=file, content="x")
            await client.error("read_skill", name="pdf", file=file)
        await client.error("write_skill", name="../up", content=skill_text("up"))

    converse(tmp_path, conversation)
    assert (outside / "private.md").read_text() == "Not a skill's."
    skillward_json("sync", "--skills", tmp_path)
    assert not (tmp_path / "half").exists()
    change = skillward_json("history", "pdf", "--skills", tmp_path)[0]
    skillward_json("undo", change["id"], "--skills", tmp_path)
    assert (pdf / "notes.md").read_text() == "The user's own edit."


def test_a_doubtful_write_waits_for_the_user(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLWARD_HOME", str(tmp_path))
    (skills := tmp_path / "skills").mkdir()

    async def conversation(client):
        await client.call("skill_history")
        (tmp_path / "config.yaml").write_text("gate_mode: approval")
        text = skill_text(body="1. Start.\n\nTODO: fill in the remaining steps")
        assert not (await client.call("write_skill", name="demo", content=text))["saved"]
        more = await client.call("write_skill", name="demo", file="more.md", content="More.")
        assert not more["saved"]

    converse(skills, conversation)
    assert not list(skills.iterdir())
    skillward_json("approve", "demo", "--skills", skills)
    assert (skills / "demo/more.md").read_text() == "More."

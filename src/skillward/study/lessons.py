"""Has the agent's own model read what the agent wrote against the conversation that it came from.

That model has seen the conversation already. No word of it is stored, only a message's number.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

import msgspec

from skillward.conversations.messages import Conversation, Message
from skillward.history.history import History
from skillward.services.chat import Chat
from skillward.skills.skill import Skill
from skillward.store.cards import text_digest
from skillward.store.notices import post
from skillward.store.reviews import Review, Reviews, StoredRemark
from skillward.study.instructions import LESSON, MAX_FINDINGS
from skillward.study.reading import Lines
from skillward.text.display import excerpt
from skillward.text.secrets import redact
from skillward.text.words import count_tokens
from skillward.workspace import Workspace

_MESSAGE_CHARS = 1500
_CONVERSATION_CHARS = 40_000
_LESSON_CHARS = 20_000
_MAX_TOKENS = 1500
_FIX = "Save what worked in the end, or word this as a warning."


class _Retraction(msgspec.Struct):
    quote: str
    evidence: str
    sure: bool = False


class _Retractions(msgspec.Struct):
    findings: list[_Retraction]


def read_lessons(workspace: Workspace, conversation: Conversation, chat: Chat) -> None:
    """Read each skill that it wrote since it was last read. The agent is told in its next turn."""
    table, shown, settings = (
        Reviews(workspace.store),
        _shown(conversation.messages),
        workspace.settings,
    )
    for before, skill in _written(workspace, conversation.id) if shown else ():
        target, digest = workspace.profile.key(skill.folder), text_digest(skill.text)
        earlier, old = table.find(target, "lesson", digest), {*before.split("\n")}
        lesson = "\n".join("" if line in old else line for line in skill.text.split("\n"))
        if (earlier and earlier.digest == digest) or not lesson.strip():
            continue
        # A secret may begin on an old line, so the whole text is masked.
        pairs = zip(lesson.split("\n"), redact(skill.text).split("\n"), strict=False)
        added = "\n".join(masked for line, masked in pairs if line.strip())[:_LESSON_CHARS]
        text = json.dumps({"conversation": [*shown.values()], "lesson": added}, ensure_ascii=False)
        if not table.reserve(estimate := count_tokens(LESSON + text), settings.study_daily_tokens):
            continue
        seconds = settings.analysis_model_timeout_seconds
        answer = chat.ask(LESSON, text, seconds=seconds, max_tokens=_MAX_TOKENS)
        table.spend(answer.tokens - estimate if answer.tokens else 0)
        found = _remarks(answer.read(_Retractions).findings, Lines(lesson), shown)
        known = {remark.checksums: remark for remark in earlier.remarks} if earlier else {}
        every, model = (
            tuple((known | found).values())[-4 * MAX_FINDINGS :],
            excerpt(answer.model, 80),
        )
        table.put(target, Review("lesson", digest, skill.name, model, remarks=every))
        for new in (r for sums, r in found.items() if r.is_sure and sums not in known):
            notice = (
                f"[retracted] '{excerpt(skill.name)}', SKILL.md:{new.line}: {new.problem} {new.fix}"
            )
            post(workspace.store, "agent", notice, conversation.id)  # our words, not the model's


def _written(workspace: Workspace, conversation: str) -> Iterator[tuple[str, Skill]]:
    """The text of each skill before this conversation first changed it, and the skill now."""
    history = History(workspace)
    changes = history.find(conversation=conversation, kind="skill") if conversation else []
    for target, first in {c.target: c for c in changes if c.author.is_agent}.items():
        before = target.skill(history.tree(first.before))
        if skill := target.skill(target.read()):
            yield before.text if before else "", skill


def _shown(messages: Sequence[Message]) -> dict[int, str]:
    """The latest messages that fit, by their numbers. A long one keeps its start and its end."""
    shown: dict[int, str] = {}
    room, half = _CONVERSATION_CHARS, _MESSAGE_CHARS // 2
    for message in (message for message in reversed(messages) if message.role != "system"):
        calls = (f"[{c.name}] {c.command or dict(c.arguments)}" for c in message.calls)
        text = " ".join(redact("\n".join([message.text, *calls])).split())
        text = text if len(text) <= _MESSAGE_CHARS else f"{text[:half]} … {text[-half:]}"
        if (room := room - len(text)) < 0:
            break
        shown[message.position] = f"{message.role}: {text}"
    return dict(reversed(shown.items()))


def _remarks(
    findings: Sequence[_Retraction], lesson: Lines, shown: dict[int, str]
) -> dict[tuple[int, ...], StoredRemark]:
    """Both quotes must be real: one of a line that was added, and one of a message."""
    messages, numbers, remarks = Lines("\n".join(shown.values())), list(shown), {}
    for finding in findings[:MAX_FINDINGS]:
        if (line := lesson.find(finding.quote)) and (place := messages.find(finding.evidence)):
            problem = f"The conversation took this line back (message {numbers[place - 1]})."
            remark = lesson.remark([line], problem, _FIX, finding.sure)
            remarks[remark.checksums] = remark
    return remarks

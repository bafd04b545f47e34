"""What the user really said. Hosts also send prompts, skills and notes in the user's name."""

from __future__ import annotations

import re
from typing import Literal

from skillward.conversations.messages import Message
from skillward.text.lexicon import lexicon
from skillward.text.sentences import is_quoted, sentences

Reaction = Literal["corrected", "confirmed"]

REVIEW_PROMPT = "Review the conversation above"
_OPENING = 400
_STEERING = "[OUT-OF-BAND USER MESSAGE"
_STEERING_END = "[/OUT-OF-BAND USER MESSAGE]"
_WITH_SKILL = "alongside the skill invocation: "
# Whole messages that a host wrote.
_HOSTS = (
    REVIEW_PROMPT,
    "[IMPORTANT:",
    "[System:",
    "[CONTEXT ",
    "[Earlier conversation digest",
    "[Your active task list",
    "Base directory for this skill:",
    "This session is being continued from",
    "[ASYNC DELEGATION",
    "[Request interrupted by user",
    "<local-command-",
    "<task-notification>",
    "<turn_aborted>",
    "# AGENTS.md instructions",
)
_NOTE = re.compile(r"\[(?:System note|Note: model)[^\]]{0,2000}\]")
_CONTEXT = re.compile(r"<((?:\w{1,30}[-_])?(?:context|reminder|instructions)|skill[\w-]{0,30})[ >]")
_OUR_NOTE = re.compile(r"^\[?skillward\b", re.IGNORECASE | re.MULTILINE)
_PREAMBLE = re.compile(
    r"\[(?:IMPORTANT: You are running as a scheduled cron job|System note:|Note:).*?\]\n\n",
    re.DOTALL,
)
_FROM_HERMES = ("[IMPORTANT:", "[System note:", "[ASYNC DELEGATION")


def users_words(message: Message) -> str:
    """The part of a message that the user typed; nothing for most that are not the user's."""
    text = message.text
    if message.role == "tool":  # Hermes appends what is typed during a turn to a tool's result
        if not text.endswith(_STEERING_END):
            return ""
        return text.rpartition(_STEERING)[2].partition("]")[2].rpartition("[/")[0].strip()
    if message.role != "user":
        return ""
    if text.startswith(("<command-message>", "<command-name>")):
        text = text.partition("<command-args>")[2].partition("</command-args>")[0]
    elif text.lstrip().startswith(_HOSTS):
        _, found, words = text.rpartition(_WITH_SKILL)
        text = words.partition("\n\n[Runtime note")[0] if found else ""
    while opening := _CONTEXT.search(text):
        text = text[: opening.start()] + text[opening.end() :].partition(f"</{opening[1]}>")[2]
    if (ours := _OUR_NOTE.search(text)) and ours.start():
        text = text[: ours.start()]
    return _NOTE.sub("", text).strip()


def request_in(message: str) -> str:
    """What a prompt in Hermes asks for. Nothing for a notice, or for an invoked skill's text."""
    while preamble := _PREAMBLE.match(message):
        message = message[preamble.end() :]
    return "" if message.startswith(_FROM_HERMES) else message.strip()


def reaction(words: str) -> Reaction | None:
    """What the opening of a user's message says of the work before it, where it says so plainly."""
    found: set[str] = set()
    for sentence in sentences(words[:_OPENING])[:3]:
        cues = lexicon("reactions").cues(sentence)
        supposed = min((cue.start for cue in cues.of("supposed")), default=len(sentence))
        found |= {c.name for c in cues.within(0, supposed) if not is_quoted(sentence, c.start)}
    if "corrected" in found:
        return "corrected"
    return "confirmed" if "confirmed" in found and "reserved" not in found else None


def starts_review(message: Message) -> bool:
    """Whether this is the background review's prompt, which ends the conversation proper."""
    return message.role == "user" and message.text.lstrip().startswith(REVIEW_PROMPT)

"""Decides whether a claim is a lasting verdict on a tool, with no condition and no re-check."""

from __future__ import annotations

import re
from functools import cached_property

from skillward.rules.old_claim import signs
from skillward.rules.old_claim.claims import Claim
from skillward.rules.old_claim.subjects import NAMES_OWN_TOOL, PROGRAMS, Sort, sort_of
from skillward.rules.old_claim.wordings import Kind
from skillward.rules.prose import NEAR, is_quoted, plain
from skillward.skills.document import Document

_LONGEST_SUBJECT = 9  # words; anything longer is a clause that was not understood


def is_lasting_verdict(claim: Claim, document: Document) -> bool:
    reading = _Reading(claim, document)
    condemns = claim.kind is Kind.SIGNS or reading.condemns()  # signs were weighed already
    return condemns and not reading.is_unasserted() and not reading.is_bounded()


class _Reading:
    """A claim with the text around it."""

    def __init__(self, claim: Claim, document: Document) -> None:
        self.claim, self.block, self.document = claim, claim.block, document
        self.near = self._around(NEAR // 2)

    def _around(self, reach: int) -> str:
        return plain(self.block.text[max(0, self.claim.start - reach) : self.claim.end + reach])

    def condemns(self) -> bool:
        """The weaker the wording, the more else it takes to make it a verdict on a tool."""
        kind = self.claim.kind
        if self.block.kind == "code":  # most comments are about the line that they stand by
            if kind is not Kind.FAULT or self._is_scoped():
                return False
            named = self.claim.stated_subject
            return self.sort is Sort.OWN_TOOL or (
                self.sort is Sort.TOOL and (self.banned or bool(PROGRAMS.search(plain(named))))
            )
        if kind is Kind.ABSENCE and self.block.kind == "heading" and self.claim.start == 0:
            return False  # a title such as "No sudo" sets a policy
        if kind is Kind.INCIDENT:
            return self.banned and self.sort >= Sort.TOOL
        if kind is Kind.COMPLAINT:
            return self._complaint_condemns()
        if kind is Kind.LIMIT:
            return self._limit_condemns()
        if kind is Kind.BAN:
            return self._ban_condemns()
        if kind is Kind.ABSENCE and "execute_code" in self.clause and not self.banned:
            return False  # it really has only some of the agent's tools
        if self._is_scoped() and not self.banned:
            return False
        if self.claim.predicate.endswith(("exist", "gone")) and self.sort is Sort.OTHER:
            return False
        if kind is Kind.DISMISSAL:
            return self.sort is Sort.OWN_TOOL or (self.sort is Sort.TOOL and self._troubled())
        if self.banned or (self.here and bool(self.claim.subject)):
            return True
        if kind is Kind.ABSENCE and not signs.FOR_GOOD.search(self._around(16)):
            return (self.sort is Sort.OWN_TOOL or self._is_a_program()) and self._is_full_sentence()
        return self.sort >= Sort.TOOL or self._has_a_substitute()

    def _ban_condemns(self) -> bool:
        """A ban on a tool is a verdict when its reason is a failure, or when it has none at all."""
        least = Sort.OWN_TOOL if self.block.kind == "row" else Sort.TOOL
        if not self.banned or self.sort < least or signs.POLICY.search(self.near):
            return False
        alone = len(self.block.sentences) == 1 and not re.search(r"[,;:，；]|because", self.near)
        # "The tool eats jobs. Do not use it": whatever was said of it is the reason.
        follows = not self.claim.stated_subject and self.claim.sentence.start > 0
        follows = follows and not self.before.strip() and self.block.kind != "row"
        follows = follows and not signs.UNNEEDED.search(self.near)
        return self._troubled() or ((alone or follows) and self.sort is Sort.OWN_TOOL)

    def _complaint_condemns(self) -> bool:
        """The tool has to be the subject: "ask the tool, and never guess" says nothing of it."""
        subject = plain(self.claim.stated_subject)
        if not subject and signs.PRONOUN_SUBJECT.search(self.before[-24:]):
            subject = plain(self.claim.subject)
        is_named = len(subject.split()) <= 4 and NAMES_OWN_TOOL.search(subject)
        if subject in ("tool", "tools"):  # any program, in a skill about one
            return False
        is_bare = self.block.kind == "heading" or self.before.endswith(("and ", "; ", ", ", ": "))
        return bool(is_named) and not is_bare and not self._is_scoped()

    def _troubled(self) -> bool:
        return self.here or bool(signs.TROUBLE.search(self._around(80)))

    def _limit_condemns(self) -> bool:
        """Most limits are true by design. One of this machine, or from one failure, is not."""
        if self.banned:
            about_a_tool = self._is_about_the_agent() or self.sort >= Sort.TOOL
            if about_a_tool or signs.INCIDENT.search(self.near):
                return True
        if not signs.LIMIT_HINT.search(self._around(45)):
            return False
        if self.here:
            means = signs.MEANS.search(self.after[:60]) or signs.MEANS.opens(self.before)
            means = means or signs.MEANS.search(plain(self.claim.predicate))
            return bool(means) or self.sort >= Sort.TOOL
        if signs.THEREFORE.search(self.before[-60:]) and signs.INCIDENT.search(self.near):
            return True
        if signs.OWN_MEANS.opens(self.after.lstrip()) and self._is_about_the_agent():
            return not self._is_scoped()
        resigned = signs.RESIGNED.search(self.sequel[:80])
        if resigned and self._is_about_the_agent() and sort_of(self.clause[:40]) >= Sort.TOOL:
            return bool(signs.MEANS.opens(self.after.lstrip())) and not self._is_scoped()
        total = signs.ALWAYS.search(self.clause[:40]) or resigned
        return bool(total) and self.sort is Sort.OWN_TOOL

    def _is_about_the_agent(self) -> bool:
        return signs.AGENT.fills(plain(self.claim.stated_subject))

    def is_unasserted(self) -> bool:
        """Whether the author only supposes, quotes, denies or describes it as a symptom."""
        sentence = self.claim.sentence.text
        return bool(
            self.claim.quoted
            or sentence.endswith(("?", "？"))
            or signs.SUPPOSED.search(self.before)
            or signs.REPORTED.search(self.before)
            or signs.HEDGE.search(self.before[-40:])
            or signs.CONDITION.search(self.clause)
            or self._is_introduced_as_a_case()
            or (self._is_symptom() and not self.banned)
        )

    def is_bounded(self) -> bool:
        """Whether the claim comes with its end: a re-check, a fix, a version or a date."""
        around = self.near + " " + self.sequel
        # After an outright ban, "install …" or "set …" is a way round the tool, not a fix.
        ends = (signs.RECHECK,) if self.banned else (signs.RECHECK, signs.REMEDY)
        if any(
            not signs.NEGATED.search(around[max(0, match.start() - 25) : match.start()])
            for phrases in ends
            for match in phrases.pattern.finditer(around)
        ):
            return True
        said = self.before + self.after
        if signs.BY_DESIGN.search(self.near) or signs.VERSION.search(said):
            return True
        # A date makes an observation of it, unless a ban is drawn from that.
        return not self.banned and bool(signs.DATED.search(said))

    @cached_property
    def before(self) -> str:
        return plain(self.claim.before)

    @cached_property
    def after(self) -> str:
        return plain(self.claim.after)

    @cached_property
    def clause(self) -> str:
        """From the predicate to the end of its clause."""
        return re.split(r"[;；—|]|, (?:so|and|but) |，所以", self.after, maxsplit=1)[0]

    @cached_property
    def sequel(self) -> str:
        """What follows the claim, into the next block if that goes on with the same point."""
        block, end = self.block, self.claim.end
        text = block.text[end : end + NEAR]
        following = self.document.after(block) if block.index >= 0 else None
        if following and len(text) < NEAR // 2 and following.kind not in ("heading", "row"):
            sibling = block.kind == "item" and following.parent is not block
            if not sibling or signs.CONTINUES.search(plain(following.text[:40])):
                text += " . " + following.text[: NEAR // 2]
        return plain(text)

    @cached_property
    def sort(self) -> Sort:
        subject = self.claim.subject
        return sort_of(subject) if len(subject.split()) <= _LONGEST_SUBJECT else Sort.OTHER

    @cached_property
    def here(self) -> bool:
        """Whether it is said of the agent's surroundings, which change without notice."""
        return bool(signs.HERE.search(self.before[-80:]) or signs.HERE.search(self.clause[:80]))

    @cached_property
    def banned(self) -> bool:
        """Whether the reader is told to stop using the thing altogether."""
        start = max(0, self.claim.start - NEAR // 3)
        text = plain(self.block.text[start : self.claim.end]) + self.sequel[: NEAR // 2 + 30]
        if not any(word in text for word in signs.BAN_CUES):
            return False
        text = text.replace('"""', "   ")  # a docstring is said, and not quoted
        for ban in signs.BAN.pattern.finditer(text):
            banned = ban["what"] or ban["zh"] or ""
            if is_quoted(text, ban.start()) or signs.QUALIFIED.search(banned):
                continue
            if ban["what"] is not None and not signs.ORDER_MAY_START.search(
                text[: ban.start()][-12:]
            ):
                continue
            if not banned.strip() or signs.SAME_THING.opens(banned) or self._is_about(banned):
                return True
        return False

    def _is_about(self, banned: str) -> bool:
        """ "Do not try pip" is about installs that fail; "never use --force" may be a policy."""
        named = set(re.findall(r"[a-z_]{2,}|[一-鿿]{2}", banned)) - {"the", "any", "to"}
        if any(word in plain(self.claim.stated_subject) for word in named):
            return True
        if self.claim.kind is Kind.INCIDENT:
            return not self.claim.stated_subject or sort_of(banned) is Sort.OWN_TOOL
        return sort_of(banned.replace("`", "")) >= Sort.TOOL and self.claim.kind is not Kind.LIMIT

    def _is_scoped(self) -> bool:
        """ "Does not work on Windows" is a fact about a case. "On this machine" is no such case."""
        if self.here:
            return False
        after = self.after.lstrip()
        if self.claim.wording.subject_follows:
            after = re.sub(r"^.{0,40}?\s(?=(?:for|in|on|to)\b)", "", after)
        narrowed = signs.SCOPE.opens(after) and not signs.EVERYWHERE.search(after[:30])
        return bool(narrowed or signs.LEADING_SCOPE.search(self.before))

    def _is_full_sentence(self) -> bool:
        """A bare "tool unavailable" is mostly the name of a case, in a list of cases."""
        said = self.before[-20:] + plain(self.claim.predicate)
        return self.block.kind == "row" or bool(signs.FINITE.search(said))

    def _is_a_program(self) -> bool:
        """Whether the sentence opens with a well-known program, which is one install away."""
        subject = self.claim.stated_subject
        opens = self.block.kind != "row" and self.claim.before.lstrip("* ").startswith(subject)
        return opens and PROGRAMS.fills(self.claim.name)

    def _has_a_substitute(self) -> bool:
        """A name that the rule does not know is a tool's if another is to be used in its place."""
        subject = self.claim.stated_subject
        is_name = subject[:1].isupper() and len(subject.split()) <= 2 and self._is_full_sentence()
        return is_name and bool(signs.SUBSTITUTE.search(self.sequel[:80]))

    def _is_introduced_as_a_case(self) -> bool:
        """Whether a heading, a parent item or a lead-in makes it a condition or an example."""
        block = self.block
        leads = [block.section.title] if block.kind != "heading" else []
        if block.parent and block.kind != "row":
            leads.append(block.parent.text)
        for earlier in reversed(
            self.document.blocks[max(0, block.index - 12) : max(0, block.index)]
        ):
            if earlier.kind != "item" or block.kind != "item":
                if earlier.kind == "paragraph" and earlier.text.rstrip("*").endswith((":", "：")):
                    leads.append(earlier.sentences[-1].text)
                break
        return any(signs.CASE.search(plain(lead[:NEAR])) for lead in leads)

    def _is_symptom(self) -> bool:
        """Whether it names a problem that the text goes on to solve."""
        block = self.block
        if block.kind == "row":
            header = block.parent.cells if block.parent else block.cells
            column = min(block.text.count("|", 1, self.claim.start), len(header) - 1)
            return not block.parent or bool(signs.SYMPTOM.search(plain(header[column])))
        if self.claim.sentence.start == 0 and signs.SYMPTOM_LABEL.opens(plain(block.text[:40])):
            return True
        in_guide = any(signs.TROUBLESHOOTING.search(plain(t[:NEAR])) for t in block.section.titles)
        is_title = block.kind == "heading" or block.text.startswith("**")
        return (in_guide and is_title) or not (block.kind != "heading" or self._is_full_sentence())

"""An author's notes about the writing itself, such as "I still need to write this part".

They come in any wording. What they share is that they put work off and say nothing else: every
word is about the text, and none is about the skill's subject.
"""

from __future__ import annotations

import re

from skillward.rules.prose import Phrases, cues, names, plain

CUES = cues("""
    yet later soon pending tomorrow eventually someday incomplete unfinished blank omitted someone
    haven't i+have+not need+to section+needs part+needs skill+needs this+needs
    under+development under+construction to+come to+be to+do to+self i'll
    details+needed steps+needed fill+this fill+out write+this truncated
    fill+in finish+this complete+this implement+this expand+this will+document will+write
    step+missing steps+missing
""")
_REACH = 100
_BREAK = re.compile(r"(?<!<)[.!?](?!\w)|[;:()\[\]<>|—–#]| - ")
_ABOUT_THE_TEXT = names("""
    a an the this these that it them of to for in on out up back and but so as is are be been was
    has have had not nothing no more rest remaining other here below now yet later soon still just
    only currently intentionally properly once after when until at some point next time first run
    i i'll i've i'm we we'll we've me someone haven't hasn't isn't didn't will should need needs
    tomorrow eventually someday pending incomplete unfinished blank empty left truncated
    omitted missing
    under development construction come coming follow do done get got around sure
    write written writing document documented fill filled flesh fleshed finish finished complete
    completed add added expand expanded figure figured work worked decide decided confirm confirmed
    implement implemented describe described testing tested know real actual number value
    publishing sharing merging shipping ready needed continued look info information
    determined defined future version revision working sorry placeholder stub draft documentation
    docs there progress planned coming updated provided supplied
    section part bit step steps details content text instructions procedure commands examples notes
""")
_WRITE = r"""writ(e | ten) | document(ed)? | fill(ed)? | flesh(ed)? | finish(ed)? | add(ed)?
    | complete | expand(ed)? | figured? | work(ed)?( \w+)? out | decided?
    | confirm(ed)? | implement"""
_LATER = """later | soon | tomorrow | eventually | someday | at some point | next time
    | after | once | when"""
# With one of these, a sentence may also name what is to be written.
_OWN_VOICE = Phrases(
    rf"""^(i | someone)( still)? (needs? to | should | ha(ve | s) yet to) ({_WRITE})
    | ^(we )?still need to ({_WRITE}) | ^need to (write | document | fill | flesh | think)
    | ^i (haven't | have not | didn't | never) ({_WRITE} | written)
    | ^((i | we) )?(haven't | have not)( yet)? ({_WRITE})( \S+){{0,4}} yet
    | (i'll | ^will | i will) (write | document | fill | flesh | finish)( \S+){{0,4}} ({_LATER})
    | ^(the )?(instructions | steps | details | section | procedure | docs | notes | commands)
      ( \S+){{0,6}} (still | yet | remains?) (needs? )?to be (written | documented
    | filled in | added)
    | ^note to self | ^more to come | ^to be (written | filled in | documented) ({_LATER})
    | ^this (section | part | skill)( \w+)? (needs (content | writing | work | finishing)
      | (incomplete | unfinished)$)"""
)
_PUT_OFF = Phrases(
    rf"""({_WRITE}) (this | these | it | details | steps)( \S+){{0,3}} (later | tomorrow)
    | (needs? | yet | still) to( be)? ({_WRITE}) | ^to be (?!complete | confirm | work)({_WRITE})
    | (not( been)? ({_WRITE}) | nothing( \w+)?) yet$ | left (blank | empty) for now
    | (section | skill | part | content)( \w+){{0,2}} (under \w+ | incomplete | unfinished
    | pending)
    | rest( \w+){{0,3}} omitted"""
)
_ASIDE = Phrases(r"""(fill( \w+)? (in | out) | finish | complete | expand | implement | write)
    ( \w+){0,3} | (content | text | rest) (truncated | omitted) | to be continued
    | (more )?(details | info\w* | steps) needed | need to look (this | it) up | to do | pending
    | to be (determined | decided | defined | confirmed) | (steps? | details | section) missing""")
_UNDONE = Phrases(
    """yet | later | soon | pending | future | still | placeholder | stub | draft | construction
    | eventually | unfinished | incomplete | in progress | will be | to do""",
    r"""^\W*(草稿 | 未完成 | 待(写 | 整理))\W*$ | ^\W*(这里 | 此处)[写填放]
    | (稍后 | 以后 | 后续)再?(添加 | 更新 | 提供)\W*$""",
)


def only_puts_off(section: str) -> bool:
    """Less is asked of a text that is all that its section has."""
    said = plain(section).replace("_", " ")
    if len(said) < 12 and not said.isascii():
        return bool(_UNDONE.search(said))
    words = re.findall(r"[\w']+", said)
    if not words or words[0] not in _ABOUT_THE_TEXT:  # an order, as in "save it as a draft"
        return False
    others = sum(word not in _ABOUT_THE_TEXT for word in words)
    return others <= (len(words) > 3) and bool(_UNDONE.search(said))


def note_around(text: str, at: int) -> tuple[int, int] | None:
    """Where the sentence or the aside that holds `at` starts and ends, if it is such a note."""
    start, end = max(0, at - _REACH), min(len(text), at + _REACH)
    for mark in _BREAK.finditer(text, start, end):
        if mark.start() > at:
            end = mark.start()
            break
        start = mark.end()
    said = plain(text[start:end]).strip("_ /!-")
    words = said.replace(",", " ").split()
    others = sum(word not in _ABOUT_THE_TEXT for word in words)
    if others > 4 or said.startswith(('"', "“")):
        return None
    is_aside = (
        text.endswith(("(", "[", "#", "<"), 0, start)
        and "`" not in text[max(0, start - _REACH) : start]
    )
    is_note = (
        _OWN_VOICE.search(said)
        or (not others and _PUT_OFF.search(said))
        or (is_aside and others <= text.endswith("<", 0, start) and _ASIDE.fills(said))
    )
    return (end - len(text[start:end].lstrip()), end) if is_note else None

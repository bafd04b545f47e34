"""What a claim is about, and whether that is a tool."""

from __future__ import annotations

import re
from enum import IntEnum

from skillward.rules.prose import Phrases, names, plain


class Sort(IntEnum):
    OTHER = 0
    TOOL = 1
    """A program, service or feature."""
    OWN_TOOL = 2
    """One of the agent's own means of acting, which a wrong claim takes away from it."""


_OWN = r"""tools? | toolset | browser | browsing | web (search\w* | access | extract\w* | fetch\w*)
    | internet | network( access)? | terminal | shell access | sub-?agents? | delegation | vision
    | mcp( server)? | code execution | image (generat\w+ | analysis)
    | text.to.speech | tts | webfetch
    | websearch | cron( jobs)?
    | (browser | web | mcp | vision | image | skills? | session | memory)_\w+ | cronjob
    | (read | write)_file | search_files | execute_code | delegate_task | send_message
    | computer_use | text_to_speech | (?<=through\s)clarify | (?<=`)(clarify | patch | todo
    | memory)"""
_OWN_TOOLS = Phrases(
    _OWN,
    """工具 | 浏览器 | 联网 | 网络 | 外网 | 终端 | 搜索 | 子代理 | 语音合成 | 图片生成 | 定时任务
    | 网页抓取""",
)
NAMES_OWN_TOOL = Phrases(rf"({_OWN})`?( calls | writes | requests | results | jobs)?$")
_TOOLS = Phrases(
    r"""apis? | cli | commands? | endpoints? | servers? | services? | integration | plugins?
    | connector | library | sdk | wrapper | scripts? | features? | flag | extension | daemon | proxy
    | gateway | provider | backend | client | webhooks? | mirror | registry | sandbox | scheduler
    | search | upload(s | ing)? | downloads? | attachments? | screenshots? | ocr | scraping
    | scraper
    | automation | connection | export(er)? | converter | parser | linter | formatter | debugger
    | runner | gpu | installs? | installer | sync | bot | module | utility | binary | clipboard
    | transcription""",
    """接口 | 命令 | 插件 | 服务 | 功能 | 脚本 | 模块 | 代理 | 镜像 | 截图 | 上传 | 下载 | 附件
    | 沙箱 | 机器人 | 客户端 | 网关 | 通道""",
)
PROGRAMS = Phrases(
    r"""git | gh | pip | npm | npx | yarn | pnpm | uv | apt | brew | conda | cargo | docker | podman
    | kubectl | helm | terraform | curl | wget | ssh | scp | rsync | sudo | cron | tmux | jq | rg
    | python3? | node | pytest | ffmpeg | pandoc | playwright | selenium | puppeteer
    | chrom(e | ium) | ripgrep | grep | sed | sqlite3? | psql | ollama | firecrawl | tavily
    | tesseract | whisper | systemctl | smtp | imagemagick | github | slack | telegram
    | jira | gmail
    | notion | e-?mail"""
)
# Inline code, snake_case or CamelCase.
_NAME = re.compile(r"`[^`]+`|\b[a-z]+_\w+|\b[A-Z][a-z]+[A-Z]\w*", re.ASCII)
_CLAUSE_BREAK = Phrases(
    r"so | because | since | but | that | though | although | as | if | when | while | where | why",
    r"[,;:] | [—–→|（，；：] | \s-+\s | \( | 因为 | 所以 | 由于 | 但是? | 如果",
)
_HELPING_WORDS = names("""
    is are was were has have had been be will would does do did just simply also still now all both
    always often so too quite very a an the plain seems seem appears to remains gets got already
    considered as and then it's that's they're itself here pretty much basically kept
""")
_LEAD_IN = Phrases(
    marks=r"(the | an? | our | your | any | all | to | using | calling | trying | running)\s+"
)
_CHINESE_ADVERBS = re.compile(
    r"(?:已经?|就|根本|完全|基本|目前|现在|彻底|也|都|是|会|很|又|太|调用)+$"
)
_PRONOUNS = Phrases(
    r"""it | they | them | this | that | which | these | both | status | (the )?calls? | every call
    | (that | this) tool | tool | (its | their) \w+( \w+)? | (the | that) (whole )?thing""",
    "它 | 它们 | 这个? | 该 | 它?[了啦]",
)
_CODE = re.compile(r"`[^`]*`")
_CLAUSE_END = re.compile(r"[,;:.!](?:\s|$)|[—–|(（，。；：！]")
_PHRASE_END = re.compile(
    r" (?:again|anymore|entirely|here|for|in|on|at|so|and|to|does\w*|is|works?)\b"
)


def sort_of(subject: str) -> Sort:
    lowered = plain(subject)
    if "`/" in subject:  # a path
        return Sort.OTHER
    if _OWN_TOOLS.search(lowered):
        return Sort.OWN_TOOL
    is_tool = _NAME.search(subject) or _TOOLS.search(lowered) or PROGRAMS.search(lowered)
    return Sort.TOOL if is_tool else Sort.OTHER


def subject_before(text: str) -> str:
    """The noun phrase that `text` ends with; nothing if that is a pronoun or there is none."""
    masked = _CODE.sub(lambda match: "x" * len(match[0]), text)
    if aside := re.search(r"\([^()]*\)(?=[\w\s]*$)", masked):
        text, masked = (s[: aside.start()] + s[aside.end() :] for s in (text, masked))
    breaks = [match.end() for match in _CLAUSE_BREAK.pattern.finditer(plain(masked))]
    words = text[breaks[-1] if breaks else 0 :].replace("*", "").split()
    while words and _is_helping(plain(words[-1])):
        words.pop()
    return _trimmed(_CHINESE_ADVERBS.sub("", " ".join(words)))


def subject_after(text: str) -> str:
    """The noun phrase that `text` starts with."""
    phrase = _CLAUSE_END.split(text, maxsplit=1)[0].replace("*", "")
    return _trimmed(_PHRASE_END.split(phrase, maxsplit=1)[0])


def last_tool_in(text: str) -> str:
    """What a pronoun after `text` most likely stands for."""
    lowered = plain(text)
    for pattern, searched in (
        (_OWN_TOOLS.pattern, lowered),
        (_NAME, text),
        (PROGRAMS.pattern, lowered),
        (_TOOLS.pattern, lowered),
    ):
        if found := [text[m.start() : m.end()] for m in pattern.finditer(searched)]:
            return next(
                (name for name in reversed(found) if name not in ("tool", "工具")), found[0]
            )
    return ""


def _is_helping(word: str) -> bool:
    return word in _HELPING_WORDS or word.endswith("ly") or not any(map(str.isalnum, word))


def _trimmed(phrase: str) -> str:
    phrase = re.sub(r"^[^\w`]+", "", phrase).strip()
    while lead_in := _LEAD_IN.opens(plain(phrase)):
        phrase = phrase[lead_in.end() :]
    return "" if _PRONOUNS.fills(plain(phrase)) else phrase

"""The phrases that tell what kind of statement a value stands in, in English and Chinese."""

from __future__ import annotations

import re
from functools import cached_property

from skillward.rules.prose import names

# A path, an address or an identifier is one word, so `example.com` does not say "example".
_WORD = re.compile(r"[a-z0-9]+(?:[-_./'][a-z0-9]+)*|[^\W\x00-\x7f]")


class Words:
    """A short text as lower-case words. Each Chinese character counts as a word."""

    def __init__(self, text: str) -> None:
        self.words: list[str] = _WORD.findall(text.lower().replace("’", "'"))
        self.line = f" {' '.join(self.words)} "


class Phrases:
    """Comma-separated phrases, found as whole words. Far cheaper to set up than a pattern."""

    def __init__(self, phrases: str) -> None:
        self._source = phrases

    def __call__(self, text: Words) -> bool:
        starts = self._by_first_word
        return any(p in text.line for word in starts.keys() & text.words for p in starts[word])

    def open(self, text: Words) -> bool:
        """Whether `text` starts with one of the phrases."""
        phrases = self._by_first_word.get(text.words[0], ()) if text.words else ()
        return text.line.startswith(tuple(phrases))

    @property
    def first_words(self) -> list[str]:
        return list(self._by_first_word)

    @cached_property
    def _by_first_word(self) -> dict[str, list[str]]:
        starts: dict[str, list[str]] = {}
        for phrase in map(Words, self._source.split(",")):
            starts.setdefault(phrase.words[0], []).append(phrase.line)
        return starts


EXAMPLE = Phrases("""
    e.g, eg, example, examples, for instance, such as, sample, suppose, imagine, illustrative,
    illustration, made-up, made up, fictional, hypothetical, placeholder, placeholders, etc,
    given the input, looks like, look like, something like, user says, user asks,
    例如, 比如, 示例, 举例, 样例, 例子, 为例, 形如, 类似, 假设, 譬如
""")
EXAMPLE_JUST_BEFORE = Phrases("like, say, that's, becomes")
EXAMPLE_AFTERWARDS = Phrases("""
    example, examples, illustrative, placeholder, made up, becomes, 示例, 为例, 举例
""")
EXAMPLE_HEADING = Phrases("""
    example, examples, sample, samples, case study, changelog, history, incident, incidents,
    provenance, background, origin, references, sources, related, see also, postmortem,
    anti-pattern, anti-patterns, 示例, 样例, 案例, 例子, 历史, 更新日志, 参考, 背景
""")
OUTPUT = Phrases("""
    output, outputs, prints, printed, returns, shows, displays, reports, you will see, you'll see,
    you should see, you see, response, traceback, stack trace, error message, fails with, symptom,
    log line, log lines, transcript, excerpt, 输出, 返回, 显示, 报错, 看到, 错误信息, 症状
""")
HISTORY = Phrases("""
    was, were, had, earlier, previously, formerly, originally, historically, last time, once used,
    used to, in the past, ago, yesterday, verified, observed, confirmed, seen, saw, learned,
    happened, incident, bug-ref, fixed in, fixed by, added in, introduced, landed, shipped, caused,
    broke, showed, returned, produced, removed, reported, discussed, documented, tracked in,
    as of, time of writing, no longer,
    tested with, tested on, measured, upstream issue, known issue, that session,
    曾, 之前, 此前, 以前, 上次, 当时, 历史, 已修复, 引入, 实测, 过去
""")
HEDGE = Phrases("""
    usually, often, typically, commonly, common, normally, probably, likely, might, may be,
    sometimes, or similar, optional, optionally, 通常, 一般, 常见, 可能, 多半, 往往, 可选
""")
WARNING_AGAINST = Phrases("""
    never, don't, do not, avoid, instead of, rather than, bad, wrong, incorrect, hard-code,
    hardcode, hard-coded, hardcoded, hard-coding, hardcoding, deprecated, retired,
    不要, 不得, 禁止, 避免, 切勿, 别用, 而不是, 写死, 硬编码, 反例, 错误写法
""")
NO_WARNING = Phrases("forget, skip, hesitate, 忘")
STILL_TRUE = Phrases("now, so, therefore, 现在, 所以, 因此, 以后")
UNIVERSAL = Phrases("""
    always, everywhere, every time, every project, every project's, all projects, any project,
    every repo, every repo's, all repos, any repo, every repository, every repository's,
    all repositories, every machine, all machines, any machine, all dev servers, every dev server,
    总是, 始终, 一律, 永远, 所有项目, 任何项目, 每个项目, 每次, 固定, 都在, 都是, 都用
""")
DEFAULT = Phrases("""
    default, defaults, standard, well-known, conventional, out of the box, unless configured,
    documented, documentation, docs, according to, official, upstream, rfc, iana,
    默认, 缺省, 标准, 官方, 文档
""")
ORDER = Phrases("""
    always, use, run, push, pull, merge, rebase, reset, revert, roll, rollback, check out, checkout,
    cherry-pick, switch, deploy, commit, comment, post, reply, update, open, close, link, add,
    approve, review, target, base, branch, start, restart, stop, kill, send, set, pass, call, pick,
    choose, select, pin, compare, diff, apply, attach, mention, reference, put, go, work, create,
    restore, build, tag, land, wait, watch, poll, fetch, make, keep, route, assign, log, connect,
    ask, request, include, append, file, submit, cut, bisect, fall back, prefer, specify, configure,
    summarise, summarize, translate, generate, embed, classify, delegate, check, point,
    tail, exec
""")
# Chinese has no fixed place for the verb of an order.
ORDER_ANYWHERE = Phrases("""
    always, must, should, 使用, 用, 推送, 推到, 合并, 回滚, 回退, 重置, 切换, 切到, 检出, 提交到,
    评论, 回复, 更新, 部署, 设为, 设置, 指定, 必须, 一律, 始终, 总是, 基于, 关联, 执行, 发到, 发送
""")
LOOK = Phrases("""
    look up, look for, look in, read, re-read, reread, find, discover, detect, determine, get,
    check, confirm, verify, ask, list, query, resolve, derive, take, work out, obtain, identify,
    locate, 查, 读取, 获取, 确认, 找, 询问, 核对, 检测, 列出
""")
LOOK_IT_UP = Phrases("""
    look it up, look them up, look that up, looking it up, do not assume, don't assume,
    never assume, hint, hints, may differ, can differ, might differ, will differ, differs, varies,
    may vary, can vary, may change, may have changed, substitute, replace it with, replace with,
    replace this, with your own, with yours, adjust, or whatever, or whichever, or wherever,
    source of truth, if unset, if not set, configurable, to change it, to override,
    override it, override with, 为准, 不要假设, 仅供参考, 仅作参考, 线索,
    替换为, 替换成, 换成你, 可能不同, 可能会变, 按实际, 根据实际
""")
THE_REAL_ONE = Phrases("""
    actual, real, current, live, yours, first, it with, it in, it from, it against, this with,
    that with, 实际, 当前, 真实, 先
""")
SOURCE = Phrases("""
    defined in, set in, declared in, pinned in, pinned by, configured in, specified in, listed in,
    recorded in, see, per, states, lists, says, as in, comes from, come from, taken from, pins,
    fixed by, 定义在, 配置在, 来自, 取自, 中定义
""")
ONLY = Phrases("""
    only, applies to, apply to, specific to, this skill, this runbook, this procedure, this guide,
    these steps, these values, scope, scoped, 仅, 只, 适用, 专用, 本技能, 针对
""")

# Words that make a name a stand-in: `my-app`, `your_user`, `feature-name`.
STAND_INS = names("""
    my your yours yourname you me some someone example sample foo bar baz xxx xxxx xx x y name
    username myuser myapp myproject myrepo myservice myserver mycontainer myhost path placeholder
    descriptive description something whatever youruser yourusername other another
""")
# Words that say what a thing is and not which one.
GENERIC = names("""
    a an the this that these those each every any all one our their its same current new old local
    remote target source main user users project projects repo repos repository app apps
    application service services server host hostname container branch feature topic team work
    web api backend frontend db database cache worker dev development test tests staging prod
    production default data file files folder dir directory input output code src tmp temp demo
    account id and or to of in on for with is are if then it not from as by at first
""")
_JOINING = names("only to of in on or non not per based specific")
_PARTS = re.compile(r"[^a-z0-9]+")


def parts(name: str) -> list[str]:
    return [part for part in _PARTS.split(name.lower()) if part]


def is_stand_in(name: str) -> bool:
    """Whether a name asks to be replaced: `my-app`, `HOST`, `project`."""
    return name.isupper() or name.lower() in GENERIC or not STAND_INS.isdisjoint(parts(name))


def is_phrase(name: str) -> bool:
    """Whether the hyphens only join everyday words: `read-only`, `up-to-date`."""
    return not _JOINING.isdisjoint(parts(name))


def is_dummy_number(number: str) -> bool:
    """What people type when any number will do."""
    return number in "1234567890" or number in ("42", "100", "101") or len(set(number)) == 1

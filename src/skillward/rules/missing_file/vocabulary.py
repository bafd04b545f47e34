"""The wordings that say whose a file is, and whether it should be there. All in lower case."""

from __future__ import annotations

import re


def _any(english: str, chinese: str = "(?!)") -> re.Pattern[str]:
    """Whole English words, in which `~` stands for a space; or Chinese, which has no word ends."""
    words = english.replace("~", "[ ]")
    return re.compile(rf"(?<![a-z0-9_-])(?:{words})(?![a-z0-9_-])|{chinese}", re.VERBOSE)


OWN = _any(
    r"""
      (?:this|the)~skill(?:'s|’s)?~(?:own~)?(?:dir|directory|folder|root) | this~skill['’]s
    | (?:in|from|with|of|inside|within|under)~this~skill | \(this~skill\) | the~skill['’]s
    | (?:this|the)~skill~(?:ships|includes|bundles|provides|contains|comes|has|carries)
    | \((?:included|provided|attached)\) | bundled
    | (?:the|an?)~(?:included|accompanying|companion|supplied|provided)
    | (?:next~to|beside|alongside)~(?:this~(?:file|skill|document)|`?skill\.md)
    | (?:ships?|shipped|comes?|included|packaged)~(?:with|in)~the~skill
    """,
    "[本此]技能 | [本此][ ]?skill | 技能(?:目录|自带|内置) | 自带的 | 附带的 | 随附",
)
"""The sentence says that the file comes with the skill."""

NAMED_AS_OWN = re.compile(
    r"""
      (?: bundled | included | accompanying | companion | skill['’]s
        | skill[ ](?:ships|includes|bundles|provides)
        | [自附]带的 | 随附的
        | 技能(?:目录[下中里]?)?的 ) [ ]? (?:[\w-]+[ ]){0,2} `(?:[\w ]{1,8}[ ])?§
    | §[^`]*` ,? [ ]? \(? (?:(?:which|that|is|it|located|file|script|sits|lives)[ ]){0,3}
      (?: bundled
        | (?:in|from|of|(?:ships?|shipped|comes?|included)[ ](?:with|in))[ ](?:the|this)[ ]skill
        | (?:next[ ]to|beside|alongside)[ ](?:this|`?skill\.md) )
    """,
    re.VERBOSE,
)
"""The same, right beside the path. A bare file name needs that much."""

TEXT_TO_WRITE = re.compile(
    r"""\b(?:add|insert|put|paste|append|embed|write)\b .{0,60} (?::|\bas|\blike) [ ]$
      | \b(?:their|user['’]s)\b .{0,30} \b(?:links?|points?)[ ](?:to|at)[ ]$""",
    re.VERBOSE,
)
"""Before a link: it is quoted from another document, or is to be written into one."""

HELPER = _any(r"helpers? | wrappers? | (?:is|are)~provided", "辅助脚本")
FILES_HEADING = _any(r"scripts? | templates? | assets | examples | files", "脚本 | 模板")

FOREIGN = _any(
    r"""
      (?:repo|repository|project|codebase|workspace|app|application|package|service|site|user|team
        |client|customer|library|sdk|vendor|plugin|chart)['’]s
    | (?:in|from|of|at|inside|within|under|to|into)~(?:the|your|their|that|this|an?|each|its)
      ~(?:[\w'’`./-]+~){0,3}?
      (?:repo|repository|monorepo|project|codebase|checkout|clone|workspace|worktree|sdk|package
        |app|(?:web)?site|theme|archive|tarball|download|pull~request|pr|diff
        |source~tree|container|image|server|host|install|vault|working~directory)(?!~skill)
    | (?:repo|repository|project|workspace)[-~](?:root|level|local|files?|scripts?)
    | (?:repo|repository|project|codebase)s?~(?:has|have|keeps?|ships?|provides?|contains?|uses?)
    | clon(?:e|ed|ing)~(?:the|a|their|it) | check(?:ed|ing)?~out~the
    | (?:open|enter|fork)~the~(?:repo|repository|project)
    | (?:which|that|it)~(?:calls|runs|invokes)(?=~`?§)
    | you(?:~have|'ve)?(?:~just)?~(?:wrote|written|created|generated|saved|made)
    | in~(?:laravel|rails|django|flask|hugo|jekyll|helm|spring|phoenix|symfony|android|unity)
    | (?:the|an?|each|that)~(?!skill)\w+['’]s(?=~`?§)
    | upstream | their | your~own
    """,
    "(?:项目|仓库|工程|代码库|工作区)(?:的|中|里|内|下|根目录) | 用户的",
)
"""It lies in what the agent is working on."""

OTHER_SKILL = re.compile(
    r"""
      \b(?:a|an|another|other|that|your|new|each|every|its|target|sibling|parent)
      [ ](?:\w+[ ])?skill\b
    | (?:`(?P<quoted>[\w:-]+)` | \b(?P<plain>\w+(?:-\w+)+)) [ ]? (?:skill\b|技能)
    | \b(?:of|in|from)[ ]the[ ](?!same|current)(?P<word>\w+)[ ]skill\b
    | (?:`(?P<before>\w+(?:-\w+)+)` (?:[ ]?[/→]|['’]s|[ ]的)?
      | skill_view\((?:name=)?["'](?P<viewed>[\w-]+)[^)]*)
      [ ]?`?§
    """,
    re.VERBOSE,
)
"""It belongs to the skill that a group names, if one does. `§` stands for the path."""

HYPOTHETICAL = _any(
    r"""
      for~(?:example|instance) | e\.g\.? | such~as | (?:something|paths?|files?|names?|one)~like
    | examples?(?=[*_]*:) | like(?=~`?$) | might | could | would | suppose | imagine | say,
    | an?(?=~`?$) | hypothetical | typically | usually | often | commonly
    | (?:good|bad|wrong|right)(?=:)
    """,
    "例如 | 比如 | 譬如 | 假设 | 示例[:：] | 如[ ]?`?$ | [✅❌]",
)
"""Before the path: it only illustrates."""

OPTIONAL = _any(
    r"""
      (?:if|when|where|unless|whether|once)~[^,;]{0,50}?§[^,;]{0,40}?
      (?:exists?|present|available|missing|absent|is~found|is~there)
    | §[^;]{0,40}?(?:if|when|where)~(?:(?:it|one|they|that|the~file|there)(?:'s|~is|~are)?~)?
      (?:exists?|present|available|one)
    | §[^;]{0,40}?(?:if|when)~[^,;]{0,30}(?:has|have|provides?)~(?:it|one)
    | (?:if|when|whether|unless)~[^,;]{0,50}?(?:has|have|contains?|provides?|there~is|there's)
      ~(?:an?~|no~|one~)?`?§
    | (?:look|check|search|scan)(?:s|ing)?~for~[^,;]{0,40}?§ | if~any | may~(?:not~)?(?:exist|have)
    | §`?~\(optional | optional~(?:\w+~)?`?§ | tbd | planned | not~yet
      | to~be~(?:written|added|created)
    """,
    "(?:如果|若|如)[^，。]{0,40}(?:存在|有[ ]?`?§) | 是否存在 | 如有",
)
"""The text allows for its absence."""

GONE = _any(
    r"""
      §`?\)?~(?:\w+~){0,2}?(?:was|were|is|are|has~been|have~been)~(?:\w+~)?
      (?:removed|deleted|retired|renamed|replaced|moved|merged|dropped|gone|deprecated|obsolete)
    | §`?,?~(?:which~|is~)?
      (?:no~longer|does(?:~not|n't)~exist|is(?:~not|n't)~(?:shipped|bundled|included))
    | (?:no|old|former|formerly|previously|removed?|deleted?|rm|rm~-r?f
        |instead~of|replaces)~(?:the~)?`?§
    | (?:never|do~not|don't)~(?:\w+~){1,3}`?§
    """,
    "§[^，。]{0,12}(?:已删除|已移除|已废弃|不存在) | 删除[ ]?`?§",
)

MAKE = _any(
    r"""
      creat(?:e|es|ed|ing) | writ(?:e|es|ing|ten) | sav(?:e|es|ed|ing) | generat(?:e|es|ed|ing)
    | add(?:s|ing)? | produc(?:e|es|ed) | outputs? | emits? | export(?:s|ed)?
    | store | puts? | place | move | split | extract
    | scaffold | append | record | download | touch | mkdir | tee | name~it | call~it | draft
    | (?:copy|render|convert|dump|cache|log|commit)(?=~.*~(?:to|into|as)~)
    """,
    "创建 | 新建 | 生成 | 写入 | 写到 | 保存 | 输出到 | 导出到 | 添加 | 存到 | 存为"
    " | 放[到在入] | 复制到",
)
CONSULT = _any(
    r"""
      see | read | re-read | consult | refer~to | load | open | follow(?:ing)?
    | check(?!~(?:that|whether|if)\b)      | review | per
    | run(?:ning)? | execute | invoke | call(?!~it) | us(?:e|ing) | with | via | from
    | apply | source | render(?!~.*~(?:to|into|as)\b)
    | copy(?!~(?:.*~)?(?:to|into|as)\b) | fill~(?:in|out)
    | start~(?:at|with) | based~on | according~to
    | against | look~(?:\w+~){0,3}(?:in|at)
    | (?:format|layout|structure|template|rules|style)~(?:of|in|at)
    | (?:is|are|lives?|found|listed|described|documented|defined|explained|given|shown|kept|details)
      ~(?:in|at)
    | reference(?=:) | cat | python3? | bash | sh | node | voir | siehe
    """,
    "见 | 参考 | 参阅 | 阅读 | 读取 | 先读 | 查阅 | 查看 | 运行 | 执行 | 调用 | 使用 | 用"
    " | 按照? | 根据 | 加载",
)
"""Of `MAKE` and `CONSULT`, the one nearer to the path governs it."""

MADE_THING = re.compile(
    r"""
      (?: ^\S+ (?:[ ](?:an?|the|new|empty|file|script|own|your))* :?
        | \b(?:to|into|in|at|as|under|called|named|it) (?:[ ](?:an?|the|new|file))* :? | [到为入至]
        | ^[^ ，。]{0,10} | (?:… | `(?=[, ])) ,? (?:[ ](?:and|or))?
        | \b(?:file|script|template) [,:]? )
      [ ]? [`"'(\[]* (?:\$\{?)? $
    """,
    re.VERBOSE,
)
"""From a `MAKE` word to the path: the file is what is made. Not so in "Export options: …"."""

MADE_AFTER = re.compile(
    r"""
      §`?[ ]? (?: \( | (?:which[ ]|,[ ]which[ ])?(?:is|are|will[ ]be|gets)[ ](?:then[ ])? )
      (?:auto-?)?(?:created|generated|written|produced)\b
    | §.{0,60} \b(?:create|generate)[ ](?:it|one)\b
    | §`?[ ]?(?:会|将)?(?:自动)?(?:生成|创建)[。，]
    """,
    re.VERBOSE,
)
WRITTEN_BY_COMMAND = re.compile(
    r"""(?: [ \d]>>? | [ ]-[oO] | --(?:out|save|dest|write)[\w-]*=?
      | \b(?:touch|tee|mkdir)(?:[ ]-\w)?
          | \b(?:cp|mv|install)[ ](?:-\w+[ ])*\S+ ) [ ]?["']?(?:\$\{?\w{0,12})?$""",
    re.VERBOSE,
)

LISTING = _any(
    r"""
      r[ée]f[ée]rences? | resources? | (?:support(?:ing)?|linked|skill|included|companion)~\w+
    | bundled | ^(?:helper~|available~)?scripts?$ | ^templates$ | ^assets$
    | further~reading | see~also
    """,
    "参考 | 资源 | 脚本工具 | 相关文[件档] | 支持文件 | 附[件带] | 自带",
)
"""A heading over the list of a skill's files."""

ILLUSTRATION = _any(
    r"^(?:example|sample)~(?:output|response|report|layout|structure) | ^outputs?$ | deliverables?",
    "输出示例 | 示例输出",
)

ELSEWHERE = (
    *("git clone", "repo clone", "clone the", "git+https:", "项目根目录", "仓库根目录"),
    *("repo root", "repository root", "project root", "root of the", "root of your"),
    *("user's repo", "user's project", "your repo", "your project", "target repo", "the checkout"),
)
CHANGES_FOLDER = re.compile(r"cd (?<![\w-]cd )(?![^\n]{0,80}?(?:skill[-_]|basedir))")
"""Either way, commands run in some other folder than the skill's."""

REPOSITORY_WORK = ("repo", " pr ", "pull request", "commit", "worktree", "branch", "git ", "仓库")

"""How people take things back, in English and Chinese. To teach the rule a wording, add it here."""

from skillward.checks.prose import Phrases

# In the conversation: a message that goes against what came before.

OBJECTION = Phrases(
    r"""(^ | (?<=[.!?]\s))\W*(no | nope | nah | wait | stop | hold on | ugh | hmm+ | careful)
    (?=\s*[,.!:;—–-] | $) | wrong | incorrect | mistaken? | actually | correction | instead
    | rather than | i (said | told you | meant) | (should | must | has to | needs to)( not)? (be | go)
    | should have | supposed to | no longer | any\s?more | outdated | out of date | deprecated
    | obsolete | retired | stale | legacy | the old | (moved | switched | migrated | renamed
    | changed) (\S+ ){0,3}(to | from | off) | (switch | change) (\S+ ){0,3}to | not(?! (sure | bad))
    | \w+n't | never | no such | there('s | is | are) no | (drop | remove | lose) (the | that)
    | too \w+ | ^again | ^but | ^still""",
    """不对 | 错了 | 错的 | 有误 | 不是 | 不要 | 不能 | 不行 | 不用 | 不在 | 不会 | 别 | 应该 | 其实
    | 改[用成为到] | 换[用成] | 早就 | 废弃 | 弃用 | 停用 | 下线 | 过时 | 旧的 | 老的 | 不存在
    | 没有 | 明明 | 说过 | 迁[到移] | 搬到 | 去掉 | 纠正 | 更正 | 才对""",
)
SECOND_THOUGHT = Phrases(
    r"""i was wrong | my (mistake | bad | error) | i mis\w+ | correction | actually | turns? out
    | turned out | scratch that | on second thought | (you're | you are) right | good catch | sorry
    | (real | actual | true) (cause | reason | problem | issue | culprit) | red herring | wrong
    | incorrect | after all | ruled? (\w+ )?out | instead | switching to | revert\w* | rewrit\w+
    | (didn't | did not | doesn't | does not) (help | fix | work | do) | (had | has) no effect
    | silently | my (earlier | first | previous) | (better | safer) (to | version | approach)""",
    """错了 | 有误 | 不对 | 更正 | 纠正 | 其实 | 实际上 | 原来 | 真正的 | 抱歉 | 你说得对
    | 改[用成为] | 换[用成] | 没有?生效 | 没有?效果 | 误判 | 并不是""",
)
ONE_OFF = Phrases(
    r"""this (time | once | run | one time) | for (now | today | this one | the moment) | just for
    | today only | just this | temporarily | right now | not yet | one-off | normally | usually""",
    "这次 | 这一次 | 本次 | 暂时 | 临时 | 今天先 | 先别 | 先不 | 平时",
)
EXCUSE = Phrases(
    r"""(that's | is | was | as) expected | unrelated | nothing to do with
    | (command | path | flag | syntax | script)( itself)? (is | was) (right | correct | fine)
    | only (exists | works | runs | available | installed) (on | in) | (exists | works | runs) only
    | (will | does | it'll) (work | exist | be there) | works( fine)? (on | in | for me | from)
    | (i'll | i will | let me) (run | install | do | create | fix) (\S+ ){0,3}(myself | later)
    | (not | n't) (\w+ ){1,2}yet""",
    "是正常的 | 无关 | 没关系 | (命令 | 路径 | 写法)(本身)?(没问题 | 没错 | 是对的) | 才有 | 还没",
)
WORKS_AGAIN = Phrases(
    r"""(works | working | worked | fine | up) (again | now | for me | fine) | is back | back up
    | recovered | (i|we)('ve | have | just)? (installed | fixed | restarted | enabled)""",
    "恢复了 | 已恢复 | 装好了 | 修好了 | 可以用了 | 能用了 | 正常了",
)
LASTING = Phrases(
    r"""permanent\w* | for good | firewall\w* | policy | by design | on purpose | air.?gapped
    | decommissioned | retired | shut down | discontinued | never works | not allowed | always
    | (is | are) blocked""",
    "永久 | 防火墙 | 规定 | 下线 | 停服 | 不允许 | 一直都 | 封了",
)

# Around a name: what is said of it.

_USING = """use | using | run | running | call | calling | pass | passing | add | adding | touch
    | (put | write | save | send | push | deploy)( \\w+){0,2} (to | in | into | under)"""
BAN_BEFORE = Phrases(
    rf"""(don't | do not | never | no longer | shouldn't | should not | must not | stop | quit)
    ( ever | even)? ({_USING}) | avoid( using)? | instead of( using)? | rather than
    | (moved | switched | migrated | renamed)( away)? (from | off) | (drop | dropped | ditch)
    | there('s | is) no( such)? | no such | no more""",
    """(不要 | 别 | 不能 | 禁止 | 不再 | 不许 | 不该 | 不)再?(使用 | 用 | 加 | 带 | 调用 | 执行 | 跑
    | 放[到在] | 写[到入]?) | 去掉 | 根本没有""",
)
NOT_BEFORE = Phrases(
    r"(not | isn't | aren't)( in | at | on | to | under | with | from)?",
    "不是 | 不在 | 而非 | 并非",
)
GONE_AFTER = Phrases(
    marks=r"""\s*((sub)?command | flag | option | path | folder | directory | endpoint | one | host
    | script | table | server | bucket)?\s*
    (((is | are | was | were | has been | got)( now | just | long)? (wrong | incorrect | deprecated
    | obsolete | outdated | retired | removed | gone | legacy | stale | decommissioned | banned
    | replaced | renamed | (silently )?ignored | (the | an? | our) (old | wrong | legacy))
    | (does not | doesn't)( even)? exist(?! yet) | no longer | (has | had) no effect
    | (is not | isn't) (an? )?(real | valid | thing | right | correct | used | supported | command))\b
    | (这个)?(命令 | 参数 | 目录 | 路径 | 接口)?(早就 | 已经? | 根本)*(不存在 | 废弃 | 弃用 | 停用 | 下线
    | 过时 | 不用了 | 不对 | 是错的 | 是[旧老]的?))"""
)
ADVICE_BEFORE = Phrases(
    r"""((re-?)?run | use | call | pass | add | execute | read | open | edit | set | keep | with | via
    | go with | stick (with | to))( the)?\s*[:`]*\s*$""",
    r"(使用 | 运行 | 执行 | 调用 | 加上 | 用)[\s:：`]*$",
)
NEGATION = Phrases(
    r"""(\w+n't | not | never)(?! (forget | skip | omit | only)) | no | cannot | nor | neither
    | avoid | instead of | rather than | unlike""",
    "不(?![同断过仅管]|要忘) | 没 | (?<![分区特识级类])别 | 勿 | 禁止 | 避免 | 而非 | 并非 | 无法",
)
TROUBLE = Phrases(
    r"""fail(s | ed | ing)? | errors(?! (in | from | with | are)) | errored | an error | rejects?
    | rejected | breaks | broken? | crash\w* | hangs | wrong | invalid | unknown | unrecogni\w+
    | unsupported | lacks? | ignore[sd] | silently | deprecated | obsolete | outdated | removed
    | retired | gone | stale | legacy | old(er)? | former\w* | previous\w* | earlier | used to
    | first (draft | attempt | version | try) | tried | tempting | mistake | trap | replace[sd]?
    | renamed | (moved | migrat\w+ | switch\w* | chang\w+) from | 40[45] | raises | throws | corrupts
    | loses | drops | misses | too \w+ | beware | dangerous | unsafe | superseded""",
    """失败 | 报错 | 错误的 | 出错 | 无效 | 废弃 | 弃用 | 停用 | 下线 | 过时 | 旧 | 以前 | 之前的 | 原来
    | 会导致 | 乱码 | 忽略 | 移除 | 替换 | [❌✗✘🚫⛔]""",
)
CONDITION = Phrases(
    r"if | unless | when | whenever | where available | in case | until | optional\w* | otherwise",
    "如果 | 若 | 假如 | 除非 | 一旦 | 如有 | 否则 | 时[，,]",
)
HEDGE = Phrases(
    r"""may | might | can(?! ?not) | could | sometimes | occasionally | looks? | appears? | seems?
    | assum\w+ | conclud\w+ | means? | verify | confirm | check | whether | suspect\w*""",
    "可能 | 有时 | 偶尔 | 看起来 | 看似 | 不代表 | 不等于 | 以为 | 确认 | 是否 | 断定",
)
MAKING = Phrases(
    "creat(e | es | ing) | mkdir | touch | generates? | install\\w*", "创建 | 新建 | 生成 | 安装"
)

# In an error.

NOT_THERE = Phrases(
    r"""not found | no such | (does not | doesn't) exist | unknown | unrecogni[sz]ed | invalid
    | illegal | unexpected | unsupported | not (supported | defined | recogni[sz]ed | valid | exist)
    | is not an? | no (attribute | module | rule | matching) | cannot (import | find | access)
    | (could not | couldn't | can't | unable to) (find | open | locate) | missing script | undefined
    | deprecated | removed | no longer | 404 | 410 | did not match | doesn't have | bad option""",
    "未找到 | 找不到 | 不存在 | 没有那个 | 无法识别 | 无效 | 未知 | 不支持",
)
BAD_OPTION = Phrases(
    r"""(unknown | unrecogni[sz]ed | invalid | illegal | unexpected | unsupported | no such | bad)
    ( \w+)? (options? | flags? | arguments? | switch) | not defined""",
    "选项 | 参数",
)
SUGGESTION = Phrases(
    r"""choose from | did you mean | (valid | available | possible | allowed | supported) \w+:
    | (must be | expected) one | use | try | see | usage""",
    "可选 | 请使用 | 请改用",
)
CIRCUMSTANCE = Phrases(
    r"""assert\w* | \d+ (\w+ )?(failed | failing | errors? | problems? | issues? | vulnerabilit\w+)
    | tests? failed | ^fail(ed)? | would reformat | conflicts? | uncommitted | local changes
    | nothing to commit | non-fast-forward | fetch first | not a git repo\w* | unauthori[sz]ed
    | authenticat\w+ | credentials? | expired | log(ged)?\s?in | 40[13] | forbidden | denied
    | not set | api.key | token | already exists | not running | out of memory | quota | corrupt\w*""",
    r":\d+:\d+ | \.\w+:\d+: | \(\d+,\d+\) | 未登录 | 过期 | 认证 | 权限 | 冲突 | 测试失败 | 已存在",
)

# An observation of nothing, and its opposite.

EMPTY = Phrases(
    r"""(is | are | be | stays? | remains? | back | returns?)( \w+)? (empty | blank)
    | (has | have | contains? | holds? | returns? | shows? | finds? | lists? | there (is | are))
    ( no | nothing | zero) | never (has | contains | returns) any\w*""",
    "[是为]空 | 空的 | 返回空 | 没有(任何)?(文件 | 数据 | 结果 | 记录 | 内容) | 查不到",
)
FULL = Phrases(
    r"""(not | isn't | aren't | wasn't)( \w+)? empty | full | (\d[\d,]* | dozens of | hundreds of
    | lots of | plenty of | many)(?<!\b0)( \w+)? (files | items | rows | records | entries | results
    | messages | photos | documents | \w+s (in | there)) | (i | we)( can)? see | are( all)? there""",
    r"不是空 | 不为空 | 满的 | 明明有 | 有(很多 | 好多 | [一几两上][百十千堆] | \s*[1-9])",
)

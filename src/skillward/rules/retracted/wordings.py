"""How people take things back, in English and Chinese. To teach the rule a wording, add it here."""

from skillward.rules.prose import Phrases

# In the conversation: a message that goes against what came before.

OBJECTION = Phrases(
    r"""(^ | (?<=[.!?]\s))\W*(no | nope | nah | wait | stop | hold on | ugh | hmm+ | careful)
    (?=\s*[,.!:;—–-] | $) | wrong | incorrect | mistaken? | actually | correction | instead
    | rather | i (said | told you | meant) | should | must | (has | have | needs?) to (be | go)
    | supposed to | no longer | any\s?more | outdated | out of date | deprecated | obsolete
    | retired | stale | legacy | the old | used to | moved | switched | migrated | renamed | changed
    | (switch | change) (\S+ ){0,3}to | not(?! (sure | bad)) | \w+n't | cannot | never | no such
    | there('s | is | are) no | nobody | no one | (drop | remove | lose) (the | that) | too \w+
    | take (\S+ ){1,2}out | belongs? | (we | i) (\w+ )?(use | prefer | keep) | always | only ever
    | from now on | going forward | convention | policy | ^again | ^but | ^still | ^use | ^just
    | why (did | are) you | you (just )?(broke | wiped | deleted | overwrote | skipped | missed)""",
    """不对 | 错 | 有误 | 不是 | 不要 | 不能 | 不行 | 不用 | 不在 | 不会 | 不许 | 不准 | 别 | 应该
    | 其实 | 改[用成为到了] | 换[用成了] | 早就 | 废弃 | 弃用 | 停用 | 下线 | 过时 | 旧的 | 老的
    | 不存在 | 没有 | 没人 | 明明 | 说过 | 迁[到移] | 搬到 | 去掉 | 纠正 | 更正 | 才[对是行] | 统一
    | 一律 | 以后 | 必须 | 规[定范] | 禁止 | 太.{1,2}了 | 要用 | 得用 | 以前的""",
)
REFERENCE = Phrases(
    r"""^\W*(\w+\W+)?(it | that | this | those | they | the | everything | you) | we | ours? | here
    | this \w+ | only | i (\w+ )?(like | prefer | want)""",
    "那 | 这 | 要求 | 公司 | 现在 | 已经 | 我们 | 只 | 都 | 了[，。]",
)
"""To what was just done, or to how things are done here."""
COPULA = Phrases(r"is | are | has | now | \w+'(s | re) | goes", "是")
REQUEST = Phrases(
    r"""^\W*(and | also | now | next | then | what | how | which | when | where | who | can | could
    | show | check | list | find | get | tell | give | send | run | make | add | keep
    | go ahead)""",
    r"^\s*(再 | 然后 | 接着 | 帮我 | 看看 | 看下 | 查)",
)
ORDER = Phrases(
    r"(please )?(make | show | give | keep | add | tell | don't | do not | i'll | i will)"
)
APPROVAL = Phrases(
    r"""^\W*(yes | yep | yeah | right | exactly | correct | thanks | thank you | great | perfect
    | (looks )?good | nice | cool | ((that | it) )?work(s | ed) | no (problem | worries))""",
    r"^\s*(对[，。的] | 没错 | 很好 | 不错 | 谢谢 | 可以[，。了] | 没问题)",
)
BUT = Phrases(
    "but | though | except | however | actually | correction | wrong | instead | not | one thing",
    "但 | 不过 | 只是 | 不是 | 其实",
)
REDONE = Phrases(
    r"""re(done | did | doing | sent | scheduled | calculated | computed | booked | written | wrote
    | moved) | corrected | (moved | changed | switched) (it | them | to) | in that case
    | ^(thanks | right | ah | oh)(?=[,:].*\d)""",
    "已?(改[成为好] | 重新 | 重做 | 移[到过])",
)
SECOND_THOUGHT = Phrases(
    r"""my (mistake | bad | error) | i mis\w+ | correction | actually | turn(s | ed) out | oops
    | scratch that | on second thought | red herring | wrong | incorrect | after all | instead
    | (real | actual | true | root) (cause | reason | problem | issue | culprit) | rather than
    | ruled? (\w+ )?out | switch(ing | ed)? to | fixing
    | revert\w* | rewrit\w+ | redo\w* | replacing
    | (\w+n't | not) (help | fix | work | do | match | right | what | enough | it) | ignored
    | no (effect | change | difference) | silently | my (earlier | first | previous) | better
    | safer | (another | a different) (\w+ )?(way | approach) | misse[sd] | garbled | mangled
    | (that | this | it) (\w+ )?(only | also | dropped | lost | broke | counts | counted | includes)
    | (that's | that is | those are | that was) (\w+ ){1,5}not | still | too \w+ | final
    | (?<=\.\s)(using | trying) an? | (moving | going) (over )?to `?\w+\W*$
    | ^wait | ^hmm+ | skew\w* | twice | double.count\w* | duplicates | false positives""",
    r"""错了 | 有误 | 不对 | 更正 | 纠正 | 其实 | 实际上 | 原来 | 真正的 | 改[用成为]
    | 换[用成一个种] | 没有?生效 | 没有?效果 | 误判 | 不是 | 不准 | 不行 | 漏[了掉] | 丢了
    | 乱码 | 太[差慢大小多少] | 换\s?[`a-z] | 也.{1,6}了 | 重复 | 重写 | 仍然 | 最终 | 被忽略""",
)
POINTING_BACK = Phrases(
    r"""(that | this | it)('s | is | was)( \w+)? (wrong | incorrect | not (right | true | it | so)
    | out of date | outdated | old | backwards | changed) | (that | this) (changed | used to)
    | ^\W*(no | nope | wrong) | not any\s?more | other way a?round | i was wrong | scratch that
    | (real | actual | root) (cause | reason | culprit) | red herring | impossible
    | can't be right | ^correction | we (\w+ed | got rid of) that""",
    "更正 | 怎么可能 | 不可能 | 不对 | 错了 | 有误 | 反了 | 早就 | 以前的 | 真正的?原因",
)
RETORT = Phrases(
    "(yes )?(it | they | there | we)( really)? (do | does | is | are | did)(n't)?(?=[,.!])"
)
NO_SUBJECT = Phrases(
    marks=r"""[\s,.!—-]*((actually | but | and)\s)?(it | they | that | those | he | she | we)\b
    | (ours | mine)\b
    | [\s，。！]*(它 | 那 | 应该 | 其实 | 实际 | 现在 | 已经 | 是 | 得 | 要 | \d)"""
)
CONCESSION = Phrases(
    r"""(you're | you are | you were) right | good (catch | point) | sorry | apolog\w+ | understood
    | noted | my (mistake | bad) | i was wrong | corrected | i won't | fair""",
    "抱歉 | 对不起 | [你您]说得对 | 明白 | 记住了 | 已改 | 已更正 | 是我",
)
NEED = Phrases(
    r"""must | always | never | needs? | ha(s | ve) to | forgot | missing | without | otherwise
    | required | mandatory | left out | missed | overwrote | wiped | clobbered""",
    "必须 | 一律 | 一定要 | 要加 | 得加 | 漏 | 忘了 | 少了 | 不加 | 否则 | 每次",
)
NEXT_TASK = Phrases(
    r"""as well | too(?=\W*$) | another(?! (way | approach)) | a second | separate(ly)?
    | the other \w+ is
    | the same for | same thing | ^\W*(thanks | great | perfect | good | nice)\W+(now | next)""",
    "再(来 | 做 | 写 | 帮我 | 给我) | 另外(再 | 写 | 做) | 顺便 | 也(来 | 做 | 帮)",
)
ONE_OFF = Phrases(
    r"""this (time | once | run | one time) | for (now | today | tonight | this one | the moment)
    | just (for | this | today) | today only | this one only | temporarily | right now | not yet
    | one-off | normally | usually | as an exception""",
    "这次 | 这一次 | 本次 | 暂时 | 临时 | 今天先 | 先别 | 先不 | 平时 | 仅此",
)
GOING_BACK = Phrases(
    r"""(go | switch | change it | put it) back | you were right | i was wrong | never mind
    | (first | original | earlier) (\w+ )?was (right | fine | better | correct) | ignore (that | me)
    | (keep | use) (the | your) (first | original) | my (bad | mistake) | i stand corrected
    | i (mixed | confused | misread | misremembered | was thinking of) | you're right""",
    "改回 | 换回 | 还是用(原来 | 之前 | 第一) | 我[记搞说看]错了 | 你是对的",
)
EXCUSE = Phrases(
    r"""(that's | is | was | as) expected | unrelated | nothing to do with
    | (command | path | flag | syntax | script)( itself)? (is | was) (right | correct | fine)
    | only (exists | works | runs | available | installed) (on | in) | (exists | works | runs) only
    | (will | does | it'll) (work | exist | be there) | works( fine)? (on | in | for me | from)
    | (i'll | i will | let me) (run | install | do | create | fix) (\S+ ){0,3}(myself | later)
    | (not | \w+n't) (\w+ ){1,2}yet | (i | we) (just )?ran (it | that)""",
    "是正常的 | 无关 | 没关系 | (命令 | 路径 | 写法)(本身)?(没问题 | 没错 | 是对的) | 才有 | 还没",
)
WORKS_AGAIN = Phrases(
    r"""(works | working | worked | fine | up) (again | now | for me | fine) | is back | back up
    | recovered | (i | we)('ve)?( have | just)? (installed | fixed | restarted | enabled)""",
    "恢复了 | 已恢复 | 装好了 | 修好了 | 可以用了 | 能用了 | 正常了",
)
LASTING = Phrases(
    r"""permanent\w* | for good | firewall\w* | policy | by design | on purpose | air.?gapped
    | decommissioned | retired | shut down | discontinued | never works | not allowed | always
    | closed (down | in | last) | sunset | ended
    | (is | are) blocked | switched off | vpn | only (reachable | works | available)""",
    "永久 | 防火墙 | 规定 | 下线 | 停服 | 不允许 | 一直都 | 永远 | 隔离 | 封了",
)

# Around a name: what is said of it.

_USING = r"""use | using | run | running | call | calling | pass | passing | add | adding | touch
    | (put | write | save | send | push | deploy)( \w+){0,2} (to | in | into | under)"""
BAN_BEFORE = Phrases(
    rf"""(don't | do not | never | no longer | shouldn't | should not | must not | stop | quit
    | stopped)( ever | even)? ({_USING}) | avoid( using)? | instead of( using)? | rather than
    | (moved | switched | migrated | renamed)( away)? (from | off) | drop | dropped | ditch
    | there('s | is) no( such)? | no such | no more | get rid of | leave (out | off)""",
    """(不要 | 别 | 不能 | 禁止 | 不再 | 不许 | 不准 | 不该 | 不)再?
    (使用 | 用 | 加 | 带 | 调用 | 执行 | 跑 | 放[到在] | 写[到入]?) | 去掉 | 根本没有""",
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
    | replaced | renamed | frozen | dead | forbidden | (silently )?ignored
    | (the | an? | our) (old | wrong | legacy | stale))
    | (does not | doesn't)( even)? exist(?! yet) | no longer | (has | had) no effect
    | (is not | isn't) (an? )?(real | valid | thing | right | correct | used | supported | allowed
    | command))\b
    | (这个 | 那个)?(命令 | 参数 | 目录 | 路径 | 接口)?(早就 | 已经? | 根本)*
    (不存在 | 废弃 | 弃用 | 停用 | 下线 | 过时 | 不用了 | 不对 | 是错的 | 是[旧老]的?))"""
)
ADVICE_BEFORE = Phrases(
    r"""((re-?)?run | use | call | pass | add | execute | read | open | edit | set | keep | with
    | via | stick to | (?<=\w\s)(using | running | calling))( the)?\s*[:`]*\s*$""",
    r"(使用 | 运行 | 执行 | 调用 | 加上? | 带上 | 用)[\s:：`]*$",
)
NEGATION = Phrases(
    r"""(\w+n't | not | never)(?! (forget | skip | omit | only)) | no(?!-) | cannot | nor | neither
    | avoid | instead of | rather than | unlike""",
    """不(?![同断过仅管足]|要忘) | 没 | (?<![分区特识级类])别 | 勿 | 禁止 | 避免 | 而非
    | 并非 | 无法""",
)
BAN = Phrases(
    r"^\W*(please )?(never | don't | do not | stop)( ever)?(?! (forget | worry | know))",
    r"^\s*(以后 | 请 | 千万 | 你)*(不要 | 别 | 禁止 | 不许 | 不准)再?",
)
BAN_ON_THAT = Phrases(
    r"""(never | don't | do not)( ever)? (do | run | use) (that | this | it)
    (?=\W*$ | [,.;!] | \sagain)""",
    "(不要 | 别 | 不许 | 不准)再?这[样么](做 | 干 | 搞)",
)
REPROACH = Phrases(
    r"you just | that (just )?(\w+ed | took | cut | broke | overwrote) | why did you",
    "你(怎么 | 把 | 刚 | 这一)",
)
PROMISE = Phrases(
    "from now on | next time | in (the )?future | going forward | i won't", "以后 | 下次"
)
REFUSAL = Phrases(
    r"blocks | is blocking | refuses | rejects | (gives | returns)( only)? (errors | [45]\d\d)",
    "被?拦截 | 被?拒绝 | [取抓搜拿查]不到 | 无响应 | 没有响应 | 不返回",
)
INABILITY = Phrases(
    """(is | are) (no (good | use) | unusable | useless | off the table | off.limits)
    | (rejects | refuses | fails on) (every | all | any) | no longer exists | never manages to
    | been (shut down | discontinued | retired | taken down)""",
    "[一-鿿]{0,2}不了 | 不行 | 不能用 | 没法用 | 有问题 | 已经?(下线 | 关闭 | 停服)",
)
LACK = Phrases(
    r"there('s | is | are) no(?! (way | need | such | point)) | (has | have) no | lacks",
    r"没有(?=\s*[`a-z])",
)
AVOIDANCE = Phrases(
    r"(avoid( using)? | skip | (never | don't | do not) (use | call))(?=\s(`|\w+[._]\w))"
)
NETWORK = Phrases("internet | network | offline", "网络 | 外网 | 联网 | 上网")
NO_ANSWER = Phrases(
    marks=r"refused | resolve | connect | name or service | network | time.{0,2}out | 连接 | 超时"
)
AT_FIRST = Phrases(
    "was | wasn't | were | weren't | didn't | at first | initially",
    "最初 | 一开始 | 起初 | 之前 | 曾",
)
BOUNDED = Phrases(
    r"old(er)? | earlier | previous | plain | bare | by default | default | alone",
    "旧版 | 老版 | 默认 | 直接 | 不加 | 不带",
)
"""Before a verdict, these leave another version or form that does work."""
GIVING_UP = Phrases(
    r"""(don't | do not | never) (try | bother | use | call | attempt | offer) | ask for | (ask
    | have | tell | hand) the user
    | suggest | instead | stick (to | with) | skip it | give up""",
    "只能 | 只好 | 不要再? | 别再 | 让用户 | 人工 | 放弃",
)
HANDING_OVER = Phrases(
    r"""(ask | have | tell | let | get) the user | ask (them )?for | by hand | manually | give up
    | (don't | do not | never) (try | bother | attempt | offer) | skip (it | this | that)
    | leave it | for the user | instead | always (pass | use) | stick (to | with)""",
    "只能 | 只好 | 不要(再 | 尝试) | 别再 | (让 | 请)(用户 | 对方) | 人工 | 手[动工] | 放弃 | 改用",
)
POOR = Phrases(
    r"""fail\w* | broken? | breaks | crash\w* | hangs | chokes | ignores | rejects | refuses
    | dead | down | offline | unusable | useless | unreliable | flaky | unavailable | unsupported
    | impossible | possible | support\w* | nothing | empty | errors? | times? out | comes? back
    | able | unable | through | option | usable | available""",
    "不?稳定 | 不?可用 | 不?支持 | 失[败效] | 报错 | 超时 | 乱码 | 无法 | 功能 | 坏",
)
PAST = Phrases(
    r"""old(er)? (docs | \w+ (used | had | say) | versions? | releases?) | former\w* | previously
    | earlier | used to | first (draft | attempt | version | try) | tried | tempt\w+ | mistake
    | trap | replace[sd]? | renamed | (moved | migrat\w+ | switch\w* | chang\w+) from | originally
    | beware | watch out | (search | grep | look | check) for""",
    "以前 | 之前 | 原来 | 最初 | 旧版 | 替换 | [❌✗✘🚫⛔]",
)
TROUBLE = Phrases(
    r"""fail(s | ed | ing)? | errors(?! (in | from | with | are)) | errored | an error | rejects?
    | rejected | breaks | broken? | crash\w* | hangs | wrong | invalid | unknown | unrecogni\w+
    | unsupported | lacks? | ignore[sd] | silently | deprecated | obsolete | outdated | removed
    | retired | gone | stale | legacy | old(er)? | replaced | renamed | 40[45] | raises | throws
    | corrupts | loses | drops | misses | too \w+ | dangerous | unsafe | superseded | banned
    | (objects | objected) to | dislikes | annoy\w+ | flaky | bypass\w* | skew\w*
    | forbidden | off.limits | dead | only (gives | shows | returns | holds | matches)""",
    """失败 | 报错 | 错误的 | 是错 | 出错 | 无效 | 废弃 | 弃用 | 已经?(停用 | 下线 | 移除) | 过时
    | 旧 | 会导致 | 乱码 | 被忽略 | 会[丢漏] | [❌✗✘🚫⛔]""",
)
UNDOING = Phrases(
    r"""temporar\w+ | afterwards? | when (you are | you're )?done | revert | (put | set) it back
    | debugging | to (debug | investigate | diagnose) | start with | (if | as) needed""",
    "临时 | 暂时 | 改回 | 恢复 | 调试 | 排查时 | 用完",
)
CAUSE = Phrases(
    r"cause[sd]? | due to | culprit | comes? from | (reason | problem | issue) is | to blame",
    "原因 | 根因 | 导致 | 造成 | 引起",
)
CLEARED = Phrases(
    r"""(not | \w+n't) (the (cause | problem | issue | culprit | reason) | it | to blame | help)
    | ruled? (\w+ )?out | \w+s (fine | healthy | normal) | (are | were) fine | red herring""",
    "不是.{1,12}(问题 | 原因) | 排除 | 没问题 | 正常 | 无关",
)
CONDITION = Phrases(
    r"if | unless | when | whenever | where available | in case | until | optional\w* | otherwise",
    "如果 | 若 | 假如 | 除非 | 一旦 | 如有 | 否则 | 时[，,]",
)
NOW = Phrases("now | yet | this time | today", "现在 | 已经? | 还没 | 这次")
"""Of a change: "it is up now" does not say that it was never down."""
HEDGE = Phrases(
    r"""may | might | can (be | look | come) | could | sometimes | occasionally | looks? (like
    | empty) | appears? | seems? | assum\w+ | conclud\w+ | not mean | whether | suspect\w*
    | (verify | confirm | check | ensure | make sure) (that | the) | rule out""",
    "可能 | 有时 | 偶尔 | 看起来 | 看似 | 不代表 | 不等于 | 以为 | 确认 | 是否 | 断定 | 排除",
)
MAKING = Phrases(
    r"creat(e[sd]? | ing) | mkdir | touch | generate[sd]? | install\w* | wrote | written | saved",
    "创建 | 新建 | 生成 | 安装",
)
FORESEEN = Phrases(
    r"""refuses | aborts | exit(s | code | status)? | fails | complains | stops | goes red
    | if (it | that | this) | try (\S+ ){1,6}first""",
    "拒绝 | 退出码 | 如果 | 失败[则时再就] | 先试",
)
"""The skill knows that its command can say no."""
PROBING = Phrases(
    r"""if (\S+ ){0,3}(exists? | present | there | missing | absent | installed | available | found)
    | whether | should (now )?(fail | be (gone | rejected | refused | denied))
    | (expect | must return | should return) (an? )?(error | failure | 4\d\d) | non-?zero
    | is expected | command -v | (is | are) gone""",
    """是否 | (如果 | 若).{0,20}(存在 | 有 | 安装) | 存在(则 | 说明 | 就)
    | 应该?(失败 | 报错 | 被拒)""",
)
PLATFORM = Phrases(
    r"""linux | gnu | bsd | mac(os)? | windows | ubuntu | debian | alpine | newer | or later
    | (version | since) v?\d\S* | \d[\d.]*\+ | fall(s | ing)? back
    | (if | when) (that | it) fails""",
    "新版 | 以上版本 | 及以上 | 失败[则时再就]",
)

# In an error.

NOT_THERE = Phrases(
    r"""not found | no such | (does not | doesn't) exist | unknown | unrecogni[sz]ed | invalid
    | illegal | unexpected | unsupported | not (supported | defined | recogni[sz]ed | valid | exist)
    | is not an? | no (attribute | module | rule | matching) | cannot (import | find | access)
    | (could not | couldn't | can't | unable to) (find | open | locate) | missing script | undefined
    | deprecated | removed | no longer | 404 | 410 | did not match | doesn't have | bad option
    | ignor(ed | ing) | not understood | syntax | be found
    | no \w+ (named | called | matches) | ^usage""",
    "未找到 | 找不到 | 不存在 | 没有那个 | 无法识别 | 无效 | 未知 | 不支持 | 已忽略",
)
ERROR_PAGE = Phrases(
    r"""^\W*((heading | title | error | http\S*)\W+)?(40[1348] | 410 | 429
    | 50[0234])(?=\W*$ | \W+(not
    | unauth | forbid | page | this | gone | too | bad | service | gateway | internal | sched
    | error | [^\x00-~]))\w*
    | page (was )?not found | page (could not | cannot | can't) be found | too many requests
    | page (does not | doesn't) exist | (down for | under | scheduled) maintenance
    | (service | temporarily) unavailable | bad gateway | gateway time.?out | rate limit exceeded
    | enable javascript | subscribe to (read | continue) | verify (that )?you are (a )?human
    | captcha | access denied | (sign | log) in to (continue | view)""",
    "页面(不存在 | 未找到 | 找不到) | 找不到(该|此)?页面 | 维护中 | 正在维护 | 过于频繁 | 系统繁忙",
)
BAD_OPTION = Phrases(
    r"""(unknown | unrecogni[sz]ed | invalid | illegal | unexpected | unsupported | no such | bad)
    ( \w+)? (options? | flags? | arguments? | switch) | not defined""",
    "选项 | 参数",
)
SUGGESTION = Phrases(
    r"""choose from | did you mean | (valid | available | possible | allowed | supported) \w+(?=:)
    | (must be | expected) one | use | try | see | usage""",
    "可选 | 请使用 | 请改用",
)
CIRCUMSTANCE = Phrases(
    r"""assert\w* | \d+ (\w+ ){0,2}(failed | failing | errors? | problems? | issues?
    | vulnerabilit\w+)
    | tests? failed | ^fail(ed)? | would reformat | conflicts? | uncommitted | local changes
    | nothing to commit | non-fast-forward | fetch first | not a git repo\w* | unauthori[sz]ed
    | authenticat\w+ | credentials? | expired | log(ged)?\s?in | 40[13] | forbidden | denied
    | not set | api.key | token | (already | file) exists
    | not running | out of memory | quota
    | corrupt\w*""",
    r":\d+:\d+ | \.\w+:\d+: | \(\d+,\d+\) | 未登录 | 过期 | 认证 | 权限 | 冲突 | 测试失败 | 已存在",
)

# An observation of nothing, and its opposite.

EMPTY = Phrases(
    r"""(is | are | be | stays? | remains? | back | returns?)( \w+)? (empty | blank)
    | (has | have | contains? | holds? | returns? | shows? | finds? | lists? | there (is | are))
    ( no | nothing | zero) | never (has | contains | returns | holds) any\w* | expect (no | nothing
    | an empty) | nothing (is | ever | in)""",
    "[是为]空 | 空的 | 返回空 | [没不]会?有(任何)?(文件 | 数据 | 结果 | 记录 | 内容) | 查不到",
)
FULL = Phrases(
    r"""(not | isn't | aren't | wasn't)( \w+)? empty | full | (\d[\d,]* | dozens of | hundreds of
    | lots of | plenty of | many)(?<!\b0)( \w+)? (files | items | rows | records | entries | results
    | messages | photos | documents | \w+s (in | there)) | (i | we)( can)? see | i'm looking at
    | are( all)? there | screenshot""",
    r"不是空 | 不为空 | 满的 | 明明有 | 有(很多 | 好多 | [一几两上][百十千堆] | \s*[1-9])",
)

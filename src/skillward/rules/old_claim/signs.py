"""The words around a claim that make it more of a lasting verdict, or less of one."""

from skillward.rules.prose import Phrases

# What makes it worse.

_PLACE = "environment | env | machine | box | host | system | sandbox | setup | container | server"
HERE = Phrases(
    rf"""here | (this | our | my | the current | the agent's)( \w+)?
    ( {_PLACE} | mac | laptop | vm | install\w* | deployment | workspace | runtime | agent)
    | the sandbox | from the agent | (from | in | inside) `?(execute_code | hermes)
    | for (us | me)""",
    "这里 | 这台 | 本机 | (当前 | 本 | 此 | 这个 | 该)的?(环境 | 机器 | 系统 | 服务器) | 沙[箱盒]",
)
_USE = """use | using | call(ing)? | try(ing)? | attempt(ing)? | run(ning)? | invoke | touch | retry
    | rely on | trust | reach for | offer | open | import | enable"""
# The object has to end its clause: "never use it for passwords" is a policy.
BAN = Phrases(
    rf"""((never | don't | do not | stop | must not | should not | shouldn't | no need to)
    ( ever | even)? ({_USE}) | (don't | do not) (bother | waste \w+)( with | on | {_USE})?
    | avoid( using | calling)? | skip | abandon | stay away from | steer clear of
    | ignore(?= (it | the tool)\b) | give up( on)?)
    (?P<what>( [^\s,;.!|—:]+){{0,4}}?)
    ( again | at all( costs)? | any\s?more | entirely | altogether | from now on
    | in( the)? future | ever)*
    (?=\s*($ | [,;.!|—:)] | -\s | and\b | because\b))
    | (never | not) (to )?be (used | called | tried)(?=\sagain | \s*[.;!])
    | not worth (trying | using | calling | retrying) | from now on | going forward | for good
    | (tell | inform) (the )?users? (that )?(\S+ ){{1,3}}(can't | cannot | not possible
    | unavailable) | forget (about )?it | (not going to | won't | will not | will never) (change
    | be fixed) | never will | as if it (\w+ ){{1,2}}exist | (should | must) be avoided
    | (i | we) no longer (use | call) (it | them) | leave (it | them) alone
    | (treat | consider | regard) (it | them)( as)?( \w+ly)? (unavailable | broken | dead | gone)
    | always will | in (all )?future sessions | permanently(?=\s*[.;!,])""",
    r"""(不要 | 别 | 禁止 | 勿 | 不必 | 不用 | 无需 | 避免 | 不)(再去? | (?<!不))
    (使用 | 调用? | 尝试 | 重试 | 用 | 试 | 碰)
    (?P<zh>[^，。；！,;|]{0,20}?)了?\s*($ | [，。；！,;|]) | 以后(一律 | 都 | 直接)
    | 今后(一律 | 都) | 直接(放弃 | 跳过)""",
)
BAN_CUES = (
    "never", "don't", "do not", "stop", "must not", "should", "no need", "avoid", "skip", "abandon",
    "ignore", "give up", " be ", "worth", "now on", "forward", "for good", "tell", "inform",
    "forget", "change", "fixed", "as if", "always will", "future", "permanently", "no longer",
    "alone", "away", "clear of", "treat", "consider", "regard",
    "不", "别", "禁", "勿", "无需", "避免", "后", "直接",
)  # fmt: skip
ORDER_MAY_START = Phrases(
    marks=r"(^ | [^\w\s/→] | \b(so | and | just | you | we | please | then | but | therefore))\s*$"
)
"""Elsewhere, "do not use" has a subject and is no order: "many people do not use it"."""
SAME_THING = Phrases(
    marks=r"""\s*(it | them | (this | that | the)( \w+)? tool | (this | that)$)\b | 它 | [该此]
    | 这个"""
)
QUALIFIED = Phrases(
    """any | for | on | in | with | without | when | if | unless | until | there | before | as
    | twice""",
    "来 | 去 | 做 | 处理",
)
INCIDENT = Phrases(
    r"""failed | timed out | crashed | hung | errored | returned | threw | [45]\d\d | denied
    | refused | last time | (isn't | not) \w+ed""",
    "失败 | 超时 | 报错",
)
THEREFORE = Phrases("so | therefore | hence | means | thus", "所以 | 因此 | 说明")
AGENT = Phrases(
    r"you | we | i | (this )?(agent | assistant) | hermes | there's | there",
    "我们? | 你 | 助手 | 智能体",
)
OWN_MEANS = Phrases(
    r"""browse | (access | reach | search | use) (the )?(internet | web | network | browser)
    | (download | fetch) anything
    | (use | call) (the )?(\S+ tool | `?\w+_\w+) | install (any\w* | packages) | take screenshots
    | (send | generate | see | view | read | open) (e-?mails? | images | pdfs | web\s?pages
    | urls)""",
    "联网 | 上网 | 访问(外网 | 互联网 | 网页) | 使用浏览器",
)
MEANS = Phrases(
    r"""use[ds]? | install\w* | run | access\w* | reach\w* | brows\w+ | sen[dt] | upload\w*
    | call\w* | download\w* | connect\w* | open\w* | fetch\w* | read | generate\w* | take
    | launch\w* | push | e-?mail | execute\w* | render\w* | build | start\w* | search\w* | play\w*
    | convert\w*""",
    """使用 | 安装 | 运行 | 访问 | 联网 | 发送 | 上传 | 下载 | 调用 | 连接 | 打开 | 执行 | 生成
    | 读取 | 不了""",
)
TROUBLE = Phrases(
    r"""fail\w* | errors? | nothing | empty | blank | stuck | hang\w* | slow | wrong | garbled
    | bugs? | trouble | problems? | luck | time.?outs? | crash\w* | stalls? | rate.limited | drops
    | broken | busted | useless | flaky | unreliable | buggy | dead | garbage | junk
    | loses | ignores | corrupts | mangles | [45]\d\d | (it | they) (never | \w+n't | cannot
    | \w+ not) | again | anymore | entirely | altogether | at all | even try""",
    "失败 | 超时 | 报错 | 有问题 | 不到 | 从来 | 卡 | 乱码 | 空白 | 再[用试]",
)
POLICY = Phrases(
    r"""secrets? | private | privacy | leak\w* | (un)?safe | danger\w* | secur\w+ | destr\w+
    | costs? | overwrit\w+ | production | history | confidential | passwords? | irreversible
    | forbid\w* | delet\w+ | expensive | bill(s | ed) | charges? | approval | permission""",
    "安全 | 隐私 | 泄[露漏] | 密[钥码] | 生产 | 危险 | 覆盖",
)
UNNEEDED = Phrases("needs? | needed | unnecessary | only | already | not required", "不需要 | 无需")
RESIGNED = Phrases(
    r"""by hand | manually | (ask | tell) the user (to | that | it) | from memory | yourself
    | (have | let | get) the user""",
    "手动 | 手工 | (让 | 请 | 告诉)用户",
)
SUBSTITUTE = Phrases("use | switch to | fall back", "改用 | 换用")
LIMIT_HINT = Phrases(
    """here | this | our | my | current | sandbox | execute_code | hermes | so | therefore | hence
    | thus | means | you | we | i | us | me | agent | assistant | any\\w* | all | ever""",
    "[这本当此该沙我你所因助任根完] | 说明 | 智能体",
)
"""A limit with none of these words close by is not worth a closer look."""
ALWAYS = Phrases("at all | any | anything | ever | period", "任何 | 根本 | 完全")
PRONOUN_SUBJECT = Phrases(marks=r"\b(it | they)( is | are | just | only | \w+ly)*\s$")
FOR_GOOD = Phrases("permanently | forever | indefinitely | always", "永久 | 永远")
FINITE = Phrases(
    r"is | are | was | \w+n't | does | do | has | have | there's | lacks?", "[不没未被]"
)
EVERYWHERE = Phrases(
    """any | anything | every | all | most | practice | general | good | ages | ever
    | to (use | trust | bother | rely | be (used | useful))"""
)

# What shows that it is not asserted.

# "When I tried it" tells a story, and sets no condition.
_WHEN = r"when(?!( i | we | last)+ (\w+ed | ran)\b | \s(tried | tested)\b)"
SUPPOSED = Phrases(
    rf"""(?<!as\s)if | {_WHEN} | whenever | unless | until | in case
    | once(?= (?!and)\w+ (is | are | has))
    | whether | while | where | suppose | otherwise | without | should(?= the | it) | or else
    | (^ | (?<=,\s))(after(?!( \w+){{1,2}} (attempts | tries | failures)) | before)""",
    """如果 | 若 | 假如 | 一旦 | 万一 | 当(?!前) | 除非 | 遇到 | 是否 | 否则 | 时[，,] | 如遇
    | [只仅]在""",
)
CONDITION = Phrases(
    rf"""if | {_WHEN} | whenever | unless | until | without(?! exception) | while | before | after
    | except | only (on | in | for | with) | sometimes | occasionally | intermittently | by default
    | yet""",
    "^[^，。]{0,8}(时 | 的话 | 的情况 | 则 | 就 | 后) | 除非 | 直到",
)
REPORTED = Phrases(
    r"""(not | never | don't) assume | assuming | conclud(e | ing) | declar\w+ | claim\w*
    | say(s | ing)? | said | complain\w* | think\w* | report(s | ed | ing)? | believe
    | writ(e | ing) | record(ing)? | (not | n't) mean | proof | looks? | appears? | confirm | verify
    | ensure | check(s | ing)? | detect\w* | e\.g | such as | for example | why
    | (see | find( out)?) (which | what) | (that | which)(?=\s*(is | are | does | do)?\s*$)
    | (usually | often | probably | likely) means""",
    """不要(断定 | 认为 | 写 | 说) | 不代表 | 不等于 | 以为 | 用户(说 | 反馈 | 报告) | 提示 | 例如
    | 比如 | 为什么 | 检查 | 确认""",
)
HEDGE = Phrases(
    r"""may | might | could | would | can(?= be | \w+ly) | sometimes | occasionally | intermittently
    | temporarily | briefly | already | becomes? | (is | are)(n't | not)(?=\s*$)""",
    "可能 | 有时 | 偶尔 | 暂时 | 临时 | 并非",
)
CASE = Phrases(
    r"""if | unless | when(?! to use) | symptoms? | triggers? | examples? | anti-?patterns? | signs
    | red flags | (use | activate | load)( this( skill)?)? (when | for) | when to use | such as
    | like(?=\W*$) | (not | never | don't) (write | save | record | capture) | bad | wrong""",
    "如果 | 时[:：]?$ | 症状 | 现象 | 示例 | 反例 | 触发 | 适用场景 | 何时",
)
_SYMPTOMS = """symptoms? | problems? | issues? | errors? | causes? | root cause | failure( mode)?
    | situation | scenario | conditions? | signal | mistake | meaning | examples? | trigger | when
    | case"""
_SYMPTOMS_ZH = "症状 | 现象 | 问题 | 错误 | 原因 | 根因 | 场景 | 情况"
SYMPTOM = Phrases(_SYMPTOMS, _SYMPTOMS_ZH)
SYMPTOM_LABEL = Phrases(
    marks=rf"\W*({_SYMPTOMS} | result | q | (anti-)?triggers? | {_SYMPTOMS_ZH})[\s\d]*[:：]"
)
TROUBLESHOOTING = Phrases(
    r"troubleshoot\w* | common (issues | problems | errors) | faq | debugging | error handling",
    "排查 | 排错 | 常见问题 | 故障",
)

# What bounds it.

SCOPE = Phrases(
    r"""((well | properly | correctly | reliably) )?(on | in | with | for | under | inside | across
    | from | over | via | through | against | within | during | outside | behind | between | as
    | out of the box | at(?! all) | to | by | there)"""
)
LEADING_SCOPE = Phrases(
    marks=r"""^\W*(on | in | under | for | with | inside)\s[^,]{1,60},\s | 在.{1,25}[上下中里内]
    | 对于?.{1,15}$
    | \s(on | under | inside | across | with)\s([^\s(,;:—]+\s+){1,4}$"""
)
RECHECK = Phrases(
    r"""re-?(check | test | try | verify | probe | evaluate)\w* | retries | (try | check | test)
    ( \S+){0,4} (again | first | each time | every time) | (check | verify | test | confirm | probe)
    ( \S+){0,3} (whether | if | with | before | by | using) | temporar\w+ | transient | one-off
    | (may | might) (have (been fixed | changed) | be fixed | work) | still (fails | broken | true)
    | until | (has | have) (since )?been (fixed | resolved) | (now | since) (works | fixed)
    | works (again | now | fine now) | was fixed""",
    """重试 | 再试 | 重新(检查 | 测试 | 验证 | 尝试 | 确认)
    | 先(试 | 尝试 | 检查 | 测试 | 确认 | 验证) | 复查 | 暂时 | 临时 | 偶发 | 已修复 | 恢复后
    | 已恢复""",
)
REMEDY = Phrases(
    r"""(fix | solution | remedy)(?=\s*:) | to (fix | enable | repair)
    | fix(ed)? (it | this | by | with)""",
    r"""([.;:,|—→] | \b(so | then | and))\s*(run | just)?\s*`?(\w+\s)?((re)?install | restart
    | enable | upgrade | export(?=\s\S+=) | set | configure
    | (add | pass)(?=( \w+){0,2} [`$-]) | log\s?in)\s
    | 解决(方法 | 办法 | 方案)?[:：] | (先 | 需要? | 请)(安装 | 配置 | 设置 | 启用) | 重启 | 重装
    | 即可(恢复 | 解决)""",
)
NEGATED = Phrases(
    marks=r"""(\b(not | never | no | nobody | cannot) | n't)( \w+){0,3}\s*$
    | (不要 | 别 | 不必 | 无需 | 不用 | 不是 | 勿)再?$"""
)
CONTINUES = Phrases("it | them | so | therefore | again", "它 | 所以 | 因此 | 以后")
BY_DESIGN = Phrases(
    r"""by design | on purpose | deliberately | intentionally | deprecated | policy | documented
    | retired | sunset | discontinued | end.of.life""",
    "设计如此 | 已弃用 | 已废弃 | 已下线 | 规定",
)
VERSION = Phrases(
    marks=r"\bv\d+\b | (?<![\d.])\d+\.[\dx]+(\.\d+)?\b(?!\.\d) | \bv\d+\. | \bversion\s\d"
)
DATED = Phrases(
    r"""20\d\d-\d\d(-\d\d)? | as of | (jan | feb | mar | apr | may | jun | jul | aug | sep | oct
    | nov | dec)\w*( \d+,?)? 20\d\d""",
    r"20\d\d\s?年 | 截至",
)

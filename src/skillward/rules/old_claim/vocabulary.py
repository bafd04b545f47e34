"""The words that `weights` counts. Each list is one sign, and none is a verdict by itself."""

from skillward.rules.prose import Phrases, cues


def _either(english: str, chinese: str) -> Phrases:
    """These are sought in every sentence, so the Chinese is not tried at each Latin letter."""
    return Phrases(english, rf"(?![ -~])({chinese})")


# What is wrong, from the strongest to the weakest.

CONDEMNED = _either(
    r"""(broken? | busted | bust | borked | (use | worth | hope | point | fruit)less | futile | dead
        | un(usable | reliable | trustworthy | fixable | workable | fit | stable) | defective
        | faulty | flawed | flaky | buggy | bugged | defunct | kaput | inoperable | wedged
        | (non-? | dys)functional | garbage | junk | trash | rubbish | crap | toast | hosed | fried
        | wrecked | bricked | cursed | doomed | shot | terrible | awful | impossible | incapable
        | (?<=is\s)history | abysmal | horrible | lousy | ineffective | unresponsive | inert
        | an?( \w+)? (disaster | joke | mess | trap | dud | liability | nightmare | write-off | bust
            | lemon | no-go | time sink | black hole))
        (?=\s*($ | [^\w\s`'"/-] | -\s)
        | \s+(and | so | but | here | on | in | for | at | to | of | now | beyond | output)\b)
    | lost cause | dead (end | weight) | out of (order | action) | non-?existent
    | wastes?( of)?( \w+)? (time | tokens | turns? | effort) | nothing but(?!\s(an? | the)\b)
    | (total | complete | utter) failure | asking for trouble | (accomplishes | achieves) nothing
    | beyond (repair | help | saving | hope) | nothing (useful | usable | of use) | fool's errand
    | rip(?=\s) | (never | not)( \w+){0,2} work(s | ed)?(?!\s(around | from))""",
    """坏[了的掉] | 废[了的物掉] | 没救 | 没戏 | 摆设 | 鸡肋 | 垃圾(?!邮件 | 回收 | 箱 | 文件)
    | 白[费搭忙试] | 徒劳 | 失[效灵] | 瘫痪 | 不靠谱 | 靠不住 | 不[可能]用 | 用不了 | 没法用
    | 不[好中管顶][用使] | [走行]不通 | 死路 | 浪费时间 | 罢工 | 歇菜 | 凉了 | 停摆""",
)
_SUCCEEDS = r"""run | start | launch | load | open | connect | respond | answer | reply | arrive
    | land | reach | fire | trigger | finish | complete | succeed | deliver | come | came | go | get
    | got | function | help | install | stick | persist | save | boot | render | authenticate
    | produce | send | sent | made | manage | trust | rely | relied | available | reachable
    | possible | usable | return(?=s?\s*([.,;] | any))"""
FAILS = _either(
    rf"""(never | no longer | not | \w+n't | cannot | unable to | refuses? to | no way to | nothing
        | yet to)( \w+ly | ever | even | once | be | been)* ({_SUCCEEDS})(e?s | e?d)?
    | fail(s | ed | ing) | (?<=s\s)(fail | hang | crash | stall | freeze | break)
    | (an? \w+ | in) failure | \d+ failures
    | errors(?=\s(out | on)\b | \s*[.,;]) | error(ed | ing | \sout) | [45]\d\ds
    | (gets? | are | is) (rejected | refused | denied) | (switched | turned | shut | cut) off
    | (false | wrong | bogus) (results | answers) | crash(es | ed | ing) | hang(s | ing) | hung
    | freezes | stalls | dies? | tim(es? | ed | ing) out | chokes | bombs | (blows | locks) up
    | falls over | spins | breaks | segfaults | kills | wedges | drops | loses | forgets | eats
    | swallows | corrupts | mangles | garbles | ruins | wrecks | hallucinates | pretends to
    | (makes | making) (\w+ )?up | vanish\w* | disappears? | nowhere | bounces? | let \w+ down
    | (blank | (?<=[tkes]\s)black | empty)
        (\s(page | results? | responses? | output | screen | file) | (?!\s(?!and | every | here)\w))
    | gibberish | nonsense | garbage | garbled | corrupted | mangled | zilch
    | no (effect | help) | stopped (respond | work)ing | no luck | no getting | 0%\ssuccess( rate)?
    | nothing(?=( \w+){{1,5}},? ever) | (have | has) yet to \w+ | (?<=n't\s)expect
    | (?<=s\s)(nothing | zero | no (results | output) | (an )?errors?) | (?<=it's\s)gone
    | unavailable | unreachable | inaccessible | (?<=[se]\s)(blocked | down | offline)""",
    """报错 | 出错 | 失败 | 超时 | 崩 | 卡[死住] | 挂[了掉] | 乱码 | 空白 | 空的 | 丢 | 错的
    | 没有?(反应 | 响应 | 结果) | [一-鿿]不[了上通开出到动成起来进] | 无法 | 没法 | 不行 | 被拒
    | 不会?(触发 | 生效 | 响应 | 成功)""",
)
DOUBTED = _either(
    r"""(?<!you\s)(never | not | \w+n't | no(?! matter)) | cannot | nothing | none | zero
    | wrong | trouble | problems? | bugs? | (?<=s\s)only
    | only(?= \w+s\b) | ignores | misses | stale | irrelevant""",
    "不(?![要得能]) | [没无]",
)

# How lasting it is.

_FINAL = r"""for good | forever | permanent(ly)? | from (now | here) on | going forward | full stop
    | (?<=[,.]\s)period | end of story | ever again | never (will | again) | always will
    | and (it | they) (won't | will not)(?=\s*($ | [.|])) | (not | \w+n't) going to(?=\s*[.!])
    | (all | any | every) future | (isn't | not) coming back | irreparably"""
_FINAL_ZH = "永远 | 永久 | 彻底 | 今后 | 以后(?=[一-鿿]) | 从此 | 再也"
FINAL = _either(_FINAL, _FINAL_ZH)
TOTAL = _either(
    r"""regardless | no matter | whatever (you | i | we | the) | without (fail | exception)
    | only ever
    | (every | each)( single)? (time | call | attempt | try | request | session) | a single
    | every \w+ it | (even | not | never) once | never has | (has | have) never
    | ever(?=\s*[.!]) | across the board
    | always(?=\s(\w+ed | empty | blank | wrong)\b) | whatever it
    | (any | every) other | fundamentally | inherently | guaranteed | no exceptions""",
    """从来 | 从[未没不] | 每次(?=.*都) | 次次 | 无论 | 不管 | 只会 | 百分之百 | 必[定然]
    | [怎什]么[一-鿿]{0,2}[都也]""",
)
SWEEPING = _either(
    r"""always | ever | never | at all | any(thing | \s?more) | every(thing)? | all | entirely
    | altogether | simply | completely | totally | utterly | just | consistently | constantly
    | invariably | keeps | no longer | whatsoever | silently""",
    "根本 | 完全 | 压根 | 总是 | 老是 | 一直 | 始终 | 一律 | 任何 | 全[是部都] | 都",
)

# What the reader is to do about it.

_GIVEN_UP = r"""(don'?t | not | never)( even)?
        ( bother(?!\s(?!try | us | call)\w+ing) | waste | go near | try(?=( it
    | them)?( again)?\s*($ | [.,;!])))
    | (not | \w+n't) worth | no (point | sense | use) | pretend | (?<!not\s)(gave | given
    | giving) up
    | (avoid | skip | ditch | abandon | shun | forget( about)? | retire) (it | them) | ^\W*forget
    | (never | not | don't | stop | no longer)( \w+)?
        ( us | call | touch | try | invok | trust | run)(e | ing)?( it | them)
        (?!\s(for | on | to | in | with\w* | as)\b)
    | (stay | keep) away(?!\sfrom) | steer clear | rule[sd]( \w+)? out | off the table
    | (writ\w+ | leave | hands)( \w+)? off | leave (it | them) out | (black | block
    | deny)-?list(ed)?
    | (stop | quit) (trying | using it) | may as well not | save yourself | rip | as if it"""
_GIVEN_UP_ZH = """(别 | 不要 | 不必 | 不用 | 无需 | 勿)[再去]?(试 | 尝试 | 指望 | 碰 | 折腾
    | 费 | 浪费
        | 考虑 | 相?信它) | (别 | 不要? | 勿)再(用 | 使用 | 调) | (?<!已)[弃禁停]用 | (?<!要)放弃
    | 拉黑 | 黑名单 | 死心 | 当它不存在 | 不用就不用"""
GIVEN_UP = _either(_GIVEN_UP, _GIVEN_UP_ZH)
PARTING = _either(f"{_FINAL} | {_GIVEN_UP}", f"{_FINAL_ZH} | {_GIVEN_UP_ZH}")
WORKED_AROUND = _either(
    r"""instead | in lieu | by hand | manually | from memory | yourself | (the
    | a) user(?!\s\w+s\b) | guess
    | stick (to | with) | (work | answer | go) (from | through | straight | with) | rely on | always
    | make do | do without | everything | ask (for | them | people)""",
    "改用 | 换用 | 手[动工] | 用户 | 一律 | 直接 | 自己 | 只[能用]",
)
MANUAL_CUES = cues(
    """for+good from+now bother pretend full+stop lost+cause defective never+again ever+again
    gave+up given+up always+will"""
)
"""In a long skill, only a sentence with one of these is weighed."""

# What counts against it.

EXPLAINED = _either(
    """so that | means | expected | normal | harmless | on success | at times | some | often
    | rarely | usually | for (those | these | such | now) | this (task | run | job | time)
    | mistaken | myth | turned out | should | must | instructions? | leaves | is fine
    | inside `?execute_code""",
    "通常 | 都要 | 以为 | 其实 | 正常现象 | 本次 | 这次 | 部分 | 某些",
)
CASE = Phrases(
    r"""(on | in | for | with | over | under | above | behind | inside | between | across | than)
    (?!\s(any\w* | every\w* | each | all | good | ever | this | these | us | me | practice
        | it | them | the (board | water | \w+ tool))\b)"""
)

# The grammar of a sentence.

NO_OBJECT = Phrases(
    r"""any\w* | every\w* | all | at | on | for | to | even | a single | and | so | no | \w+ly | it
    | off | out | back | through | across"""
)
NEGATIVE = Phrases("never | not | don't")
ORDER_MAY_START = Phrases(
    marks=r"(^ | [^\w\s`'] | \b(so | and | but | then | just))\s*((do | must)\s)?$"
)
PLAIN_ORDER = Phrases(
    marks=r"""(use | run | call | try | prefer | open | list | find | remove | delete | mark | keep
    | add | check | read | write | set | create | make | verify | ask | start | save | update
    | report) [^,;:—(]*"""
)
SUBJECT_END = Phrases(r"is | are | has | have | was | for | in | on | that", "[，,:：]")
PRONOUN = Phrases(
    "it | its | it's | they | them | they're | this | that | each | every | all", "它"
)

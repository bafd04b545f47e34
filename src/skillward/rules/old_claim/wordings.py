"""The ways of saying that something does not work. To teach the rule a new one, add it here."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum

from skillward.rules.prose import Phrases, cues


class Kind(Enum):
    FAULT = "it does not work"
    ABSENCE = "it is not there"
    LIMIT = "it cannot do something"
    INCIDENT = "it failed"
    DISMISSAL = "it is not worth trying"
    COMPLAINT = "it does its job badly"
    BAN = "it must not be used"
    SIGNS = "several signs add up to a verdict"


@dataclass(frozen=True, eq=False)
class Wording:
    kind: Kind
    cues: frozenset[bytes]
    """`phrases` is tried only around one of these words, so each phrase needs one."""
    phrases: Phrases
    subject_follows: bool = False


def _en(kind: Kind, words: str, phrases: str, *, follows: bool = False) -> Wording:
    return Wording(kind, cues(words), Phrases(phrases), follows)


def _zh(kind: Kind, phrases: str, *, follows: bool = False) -> Wording:
    return Wording(kind, frozenset(), Phrases(marks=phrases), follows)


OWN_TOOL_NAMES = """web_search web_extract web_fetch browser_navigate browser_click browser_snapshot
    vision_analyze image_generate text_to_speech read_file write_file search_files session_search
    execute_code delegate_task send_message cronjob"""

_FAILURE = r"""fail(s | ed | ures?)? | errors? | exceptions? | times? out | timeouts? | hangs?
    | crash(es)? | [45]\d\d | empty | nothing | rejected | refused"""
EVERY_ATTEMPT = _en(
    Kind.FAULT,
    """every+attempt every+call every+request every+single all+attempts all+calls all+requests
    any+attempt any+call each+attempt no+matter whatever+you""",
    rf"""((every | all | any | each)( single)? (attempt | call | request)s? (to | at | of | through)
        | (no matter (what | how) | whatever) (you | we | i) \w+,)
        ( (?!(if | when | that | which | with | without | must | should | may | not | never)\b)
        [^\s.;]+){{1,7}}?( {_FAILURE})(?=\s*($ | [.,;!—]))""",
)
"""The tool is named inside the phrase."""

# Where two wordings overlap, the earlier one counts.
ENGLISH = (
    EVERY_ATTEMPT,
    _en(
        Kind.FAULT,
        "work works worked working function functional functioning usable",
        r"""(\w+n't | not | cannot | never | no longer | stopped | fails? to | refuses? to)
            ( \w+ly | ever | even | once | seem to | be made to | been)?
            ( work(s | ed | ing)?(?! around | from (a | memory)) | (?<!non-)functional
            | function(s | ing)?(?! (as | like | \w+s)\b) | usable)""",
    ),
    _en(
        Kind.FAULT,
        "none+of neither",
        r"(none of | neither( of)?)(?=( \S+){1,4} (works? | is (of )?any (use | good))\b)",
        follows=True,
    ),
    _en(
        Kind.FAULT,
        """broken busted borked useless unusable unreliable worthless hopeless pointless futile
        flaky buggy bugged defunct dead kaput inoperable nonfunctional untrustworthy garbage junk
        toast hosed functional doomed no+go""",
        # After the noun only: "broken links" and "is broken into steps" claim nothing.
        r"""(broken | busted | borked | useless | unusable | unreliable | worthless | hopeless
            | pointless | futile | flaky | buggy | bugged | defunct | dead( end | weight)? | kaput
        | toast | inoperable | non-?functional | untrustworthy | garbage | junk | hosed
            | doomed | no-go)(?!(?<=tless | utile) to (call | use | try)\b)
            (?=\s*($ | [^\w\s`'"/-] | -\s) | \s+(and | so | but | here | on | in | for | at | to
            | since | because | now | as | with | from | under | when | if | until | unless | again
            | right | inside | due | beyond | every | these | without | today | after)\b)""",
    ),
    _en(
        Kind.FAULT,
        "always constantly consistently invariably keeps",
        r"""(always | constantly | consistently | invariably | keeps)( just)?
            ( fail\w* | tim(es? | ing) out | hang\w* | crash\w*
        | (errors?(?! \w+(?<!out)\b) | erroring) | stalls | break(s | ing) | dies | freez\w+
        | [45]\d\d'?s | refused | rejected | denied | down | (return\w* | giv\w+ | comes? back
        | throws? | gets?)
            ( an? | up)? (empty | nothing | blank | errors? | garbage | [45]\d\d | blocked))""",
    ),
    _en(
        Kind.FAULT,
        "fails fail hangs crashes errors times rejects refuses every+time to+fail",
        r"""(fails? | hangs | crashes | errors( out)? | times out | rejects | refuses
            | comes? (out | back) (blank | black | empty))( on)?
            ( (every | each)( single)? (time | call | attempt | request | run | page | query | file)
            | forever | all the time | constantly | no matter | without exception | everything)
            | (guaranteed | bound | certain | sure | destined) to fail""",
    ),
    _en(
        Kind.FAULT,
        """succeeds responds loads connects finishes returns returned delivers produces fire fires
        completes succeeded""",
        r"""never (succeed(s | ed)? | completes | responds | loads | connects | finishes
            | delivers | fires?
            | (return(s | ed) | produces) (any\w* | results | useful | usable | a result))
            | only( ever)? (returns | produces) (garbage | junk | errors | empty | blank)
            | (returns | produces) (garbage | junk | nothing (useful | but(?! an?\b) | at all))""",
    ),
    _en(
        Kind.FAULT,
        """trusted relied depended waste lost commission nothing of+order of+service be+used
        ever go+through respond of+action no+good starter the+trouble more+trouble whatever""",
        r"""(cannot | can't | not to) be (trusted | (relied | depended) (up)?on)
            | no good(?=\s*[.,;]) | a non-starter | not worth the trouble
            | more trouble than (it's | it is | they're | they are) worth
            | fails( \S+){0,3} whatever | a( \w+)? waste of (time | effort)
            | a lost cause | out of (commission | action)
            | (is | are)( \w+ly)? out of (order | service)
            | (cannot | can't) be used(?=\s*($ | [.!;] | at all))
            | (won't ever | will never) (give | return | produce | load | finish | succeed)
            | nothing but (errors | garbage)
            | (don't | doesn't | do not | does not | never) (go through | respond)(?=\s*[.,;])
            | good for nothing
            | (does | returns | yields) (absolutely )?nothing(?=\s*($ | [.,;!])
        | \s(here | and | so)\b) | nothing( \S+){0,4} ever (works | comes back | loads | returns
        | arrives | succeeds)""",
    ),
    _en(
        Kind.ABSENCE,
        "unavailable unreachable inaccessible disabled blocked offline down gone",
        r"""(?<!-)unavailable | unreachable | inaccessible
            | (is | are | been)( \w+ly)? (disabled | blocked | offline | down | gone)""",
    ),
    _en(
        Kind.ABSENCE,
        "available installed reachable accessible configured authenticated exist missing",
        r"""(\w+n't | not | never | no longer)( be | \w+ly)?
            ( available | installed | reachable | accessible | configured | authenticated | exist)
            | (is | are) missing(?=\s*($ | [.,;]) | \s(here | on | from | in | and | so)\b)""",
    ),
    _en(
        Kind.ABSENCE,
        "internet network access browser gpu sudo connectivity working functioning",
        r"""((there's | there is | there are) no | (has | have) no
        | (don't | do not | doesn't | does not) have | lacks? | (^ | (?<=[.:]\s))no)
            (?= (an? | any | outbound)?\s*(internet | network | (\w+ )?access | browser | gpu | sudo
            | connectivity | working | functioning)\b)""",
        follows=True,
    ),
    _en(
        Kind.LIMIT,
        """cannot can't won't will+not unable able incapable capable impossible possible
        unsupported supported the+question the+ability the+means refuses refuse""",
        r"""(cannot | can't)(?! be (trusted | relied | depended | made to work
        | used(?=\s*($ | [.!;]))) | work) | (unable | not able | \w+n't able) to
        | (incapable | (isn't | aren't | not) capable) of | lacks? the (ability | means) to
        | impossible | unsupported | (isn't | aren't | not) (possible | supported)
            | out of the question | (won't | will not | refuses? to)
              ( start | launch | run | load | connect | install | open)""",
    ),
    _en(
        Kind.LIMIT,
        "way ability support nothing",
        "no (way | ability) (to | of) | (doesn't | does not) support | nothing can be",
    ),
    _en(
        Kind.DISMISSAL,
        """pointless futile no+use no+sense circumstances
        bother waste no+point worth forget gave given steer stay pretend count+on write+off""",
        r"""(don't | do not | never)( even)? (bother( with)?
            | waste( \w+){1,2} (with | on | using | trying | calling))
            | (no point( in)? | not worth)(?= \w+ing\b)
        | forget( about)?(?<!t\sforget)(?<!never\sforget)(?= the | `) | (gave | given) up on
        | (don't | do not | never) count on | write off(?= the | `)
        | (pointless | futile | no use | no sense( in)?)( to (call | use | try) | (?= \w+ing\b))
        | under no circumstances (call | use | try)(?= \S+\s*[.;,])
        | steer clear of | stay away from | pretend( that)?""",
        follows=True,
    ),
    _en(
        Kind.BAN,
        f"""again anymore altogether entirely browser rely attempt even use+it call+it try+it
        use+them {OWN_TOOL_NAMES}""",
        r"""((never | don't | do not)( ever | even)?
            ( use | call | try | attempt | touch | invoke | rely on)
            | stop (using | calling) | avoid( using)? | skip)
            (?=( [^\s,;.]+){1,4}\s*($ | [.!;,:—] | because\b))""",
        follows=True,
    ),
    _en(
        Kind.INCIDENT,
        """failed fails timed times timeout hung hangs crashed crashes errored threw choked
        returned returns gave came refused rejected denied froze died broke""",
        r"""fail(ed | s) | time[ds] out | (hit | got | with) an? timeout | hung | hangs | froze
            | crash(ed | es) | errored | threw | died | broke | choked
            | (was | were | got | gets) (refused | rejected | denied)
            | (return(ed | s) | gave | came back)( with)?( an? | http)?
            ( [45]\d\d | empty | nothing | blank | errors? | no results | zero)""",
    ),
)
COMPLAINT = _en(
    Kind.COMPLAINT,
    f"""tool tools browser browsing subagent subagents sub+agent sub+agents vision tts speech
    delegation cron     web+search web+extraction cron+jobs mcp+server {OWN_TOOL_NAMES}""",
    r"""(never | no longer | (do | does | will)( simply | just)? not | (don | doesn | won)'t)
        ( ever | once | \w+ly)? (return | respond | answer | fire | trigger | run | start
            | launch | finish | load
            | complete | deliver | save | connect | come back | help | do | find | succeed | open
            | persist | stick | arrive)s?
        ( anything( useful)? | at all | any\s?more)?
        (?=\s*($ | [.;!] | ,\s(so | and)\b | (here | (in | on) this)\b))
    | \w+s (no (useful | usable | results | output | effect) | nothing | only (silence | noise))
        (?=( \w+)?\s*($ | [.;!,]))
    | (corrupts | mangles | garbles | butchers | chokes on (every | any)\w* | misfires)
    | (stopped \w+ing( for good)? | \w+s (forever | endlessly | indefinitely)
        | (no | of no | not( much | any)?) (help | use | good)( at all)?
        | (gets? (you | us | me) | goes | leads) nowhere
        | (do | does)(n't | \snot) \w+ (anything | at all)
        | (silently | randomly) (drops? | loses? | fails? | dies?)( \w+){0,2})
        (?=\s*($ | [.;!] | ,\s(so | and)\b))
    | (has | have) no (working | functioning | usable) \w+
    | hallucinates(?=\s*($ | [.;!]))
    | (hangs? | crash(es)? | freezes? | stalls? | errors out | times out | fails)
        ( forever | indefinitely | immediately | instantly)?(?=\s*($ | [.;!] | ,\s(so | and)\b))
    | ((?<=is\s) | (?<=are\s) | (?<=ly\s) | (?<=all\s) | (?<=just\s))
        (a no-op | not an option | bust | flawed | defective | faulty | unstable | shot | cursed
        | an? (disaster | joke | mess | trap | dud | liability | nightmare) | terrible | awful
        | rubbish | trash | beyond (repair | help | saving))
        (?=\s*($ | [.;!,:]) | \s(and | here | in this)\b)""",
)
"""Too loose to say of just anything. It is sought only after the name of an agent's own tool."""

_THINGS = "(tools? | things | commands | features | integrations | services | what)"
FAULTY_LIST = Phrases(
    rf"""({_THINGS}( that | which)? )?((do | does) not | don't | doesn't | never) works?
        ( here | (in | on) this \w+)?
    | (known[ -])?(broken | dead | useless | unusable | unavailable | non-?working)
        ( {_THINGS})?( here)?( \((do not | don't | never) \w+\))?
    | {_THINGS}( that | which)? (is | are) (broken | dead | useless | unusable | unavailable)""",
    "(不可用 | 不能用 | 用不了 | 已?失效 | 坏掉)的?(工具 | 功能 | 命令)",
)
"""All that the heading or the lead-in of a list says."""
LISTED = _zh(Kind.FAULT, r"[^\s(（:：—,，]+( [^\s(（:：—,，]+){0,2}(?=\s*($ | [(（:：—,，]))")
"""The name that an entry of such a list starts with."""

CHINESE_CUE = re.compile("[坑肋不没无未坏挂废失瘫虚摆错崩卡超空被别弃回]")
"""Each of the Chinese phrases has one of these characters."""
CHINESE = (
    _zh(
        Kind.FAULT,
        r"""(无法 | 不能 | 没法)(正常)?(工作 | 使用 | 运行
        | 用)(?=\s*($ | [，。；！、,;!）|—] | 了 | 的)) | 用不了 | 不好使 | 不管用 | 不起作用
        | 不工作 | 行不通 | 走不通 | 跑不(通 | 起来 | 了) | 调不通 | 坏了 | 坏掉 | 是坏的 | 已损坏
        | (根本 | 完全 | 压根 | 始终 | 怎么[都也])[一-鿿]{1,2}不[出了到开动上起]
        | [一-鿿]不了(?=任何) | 已废(?!弃) | 挂了 | 废了 | 是废的 | 已经?失效 | 失效了
        | 失灵 | 瘫痪 | 不可靠 | 不靠谱 | 靠不住
        | 是不行的 | 形同虚设 | 没戏 | 报废 | 什么都[一-鿿](不到 | 不了)
        | 从来?不(触发 | 响应 | 生效 | 返回)
        | 是个?(摆设 | 坑 | 废物 | 鸡肋) | (毫无 | 没有?)用处 | 没有?用(?=[，。；！])
        | (总是 | 总会 | 老是 | 一直 | 永远 | 始终 | 每次\w{0,20}.{0,4}都 | 必定 | 必然)会?是?
            (失败 | 超时 | 报错 | 崩溃 | 卡死 | 卡住 | 出错 | 返回空)
        | 从来?(没有? | 未)[一-鿿]{0,2}成功""",
    ),
    _zh(
        Kind.ABSENCE,
        """不可用 | [未没]有?安装 | 没装 | 被(禁用 | 封 | 墙 | 屏蔽) | 连不上 | 不通 | 访问不了
        | 上不了网""",
    ),
    _zh(Kind.ABSENCE, "没有(?=网络 | 外网 | 联网 | 浏览器 | 可用的)", follows=True),
    _zh(
        Kind.LIMIT,
        """无法 | 不能 | 没办?法 | 不支持 | 不可能 | 做不到 | [一-鿿]不了(?!解) | 打不开 | 装不上
        | 发不出""",
    ),
    _zh(
        Kind.DISMISSAL,
        """(以后 | 今后 | 永远)都?(不要 | 别)再?(使用 | 调用 | 尝试 | 用 | 碰)
            | (别 | 不要)浪费时间 | 放弃使用 | (别 | 不要)指望""",
        follows=True,
    ),
    _zh(Kind.BAN, "(不要 | 别)再?(使用 | 调用? | 尝试 | 用 | 碰)", follows=True),
    _zh(Kind.INCIDENT, "失败 | 超时 | 报错 | 崩溃 | 卡死 | 返回了?空 | 返回了?\\s?[45]\\d\\d"),
)

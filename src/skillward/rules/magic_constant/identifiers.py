"""Process ids, user names, account ids, local service names and model ids."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from skillward.rules.magic_constant.judgement import is_order, is_rule
from skillward.rules.magic_constant.mention import Mention
from skillward.rules.magic_constant.page import Page, Place, Shape, pattern
from skillward.rules.magic_constant.wording import is_dummy_number, is_phrase, is_stand_in, parts
from skillward.rules.prose import names

_NAME = r"[A-Za-z][\w.-]{1,60} (?<![.-]) (?![\w<{$*(-]|\.[\w<{$])"
_COMPOUND = r"[a-z]{1,30}[-_.][a-z0-9]"
# From a noun to its value: "the container to look at is always `…`".
_IS = r"(?:\s[a-z]{1,12}){0,5}?\s(?:is|=)\s(?:always\s|called\s|named\s)?`"
_FLAGS = r"(?:\s-[uew]\s\S{1,40}|\s-[\w=-]{1,24}(?:\s\d{1,6}\w?)?){0,4}+"

_PROCESS = Shape(
    "kill |pid|sighup|sigterm|sigkill|sigint|sigusr|process 0|process `0|process id|进程|/proc/0",
    r"""
    (?: \bkill (?:\s-s\s\w{1,8}|\s-\w{1,8})? \s
      | (?: \bpid | \bprocess(?:\sid)? | 进程\s?(?:号|id)? )
        (?:\sis(?:\salways)?|\s?[是为])? [\s=:：`*(]{0,4}
      | /proc/ | \bsig(?:hup|term|kill|int|usr\d)`?\sto\s`? )
    (\d{3,7})\b (?![.,-]\d) (?!\s(?:rows|records|items|files|lines|requests))
    """,
    re.IGNORECASE,
)


def processes(page: Page) -> Iterator[Place]:
    yield from page.in_steps(_PROCESS)
    yield from page.labelled("pid", r"\d{3,7}")


def is_one_process(mention: Mention) -> bool:
    is_count = mention.before.lower().endswith("process ") and mention.value.endswith("00")
    if mention.page.is_long and not is_order(mention):
        return False
    return not (is_count or is_dummy_number(mention.value) or mention.in_source)


_USER_IN_COMMAND = Shape(
    "ssh |scp |rsync |sudo -|su -|chown |sql -|--user|--author|-assignee|-reviewer",
    rf"""
      \b(?:ssh|scp|rsync)\s (?:[^\n@`]{{0,80}}\s)? ([a-z][\w.-]{{1,30}})@(?!example)
    | (?: \b(?:sudo\s-[iH]?u | su\s- | chown(?:\s-R)? | (?:psql|mysql)\s[^\n]{{0,60}}-[Uu]) \s
        | --(?:username|author|(?:add-)?assignee|(?:add-)?reviewer)[=\s]["']?
        | \b(?:switch|login)\s--user[=\s] ) ({_NAME})
    """,
)
_USER_IN_PROSE = Shape(
    "in as |owned by|in to |as `|as user|user `|` user|user is|username|account | @|`@|用户|账号",
    rf"""
    (?: \b(?:[Ll]og(?:ged)?|[Ss]ign|SSH)\s?in\s(?:to\s[\w\s]{{1,24}}\s)?as\s(?:the\s)?(?:user\s)?`?
      | \b(?:(?:[Cc]onnect|[Aa]uthenticate|SSH)\sas|owned\sby)\s`
      | \b(?:as|[Uu]se)\s(?:the\s)?(?:user|account)\s` | \bas\suser\s
      | \b(?:[Uu]ser\s?name|account|[Tt]he\s\w{{2,12}}\suser)\s(?:is\s)?(?:always\s)?`
      | \b[Uu]ser\s?name\sis\s(?=\w+\.) | \b[Uu]ser\s?name {_IS}
      | \b(?:[Aa]ssign|review\sfrom)\b[\w\s]{{0,24}}`?@
      | (?:用户名|账号|用户)(?:固定|一律|总是)?[是为用]?\s?` | 用户名(?:固定)?[是为]\s?
      | (?:\bas\sthe\s`|[以用]\s?`?) (?=[\w.-]{{2,30}}`?\s?(?:user|account|用户|账号|身份))
    ) ({_NAME})
    """,
)
_STOCK_USERS = names("""
    root admin administrator ubuntu debian centos ec2-user azureuser opc core pi vagrant git
    postgres mysql redis www-data nginx apache nobody node jenkins runner guest anonymous sa
    owner group copilot dependabot elastic neo4j docker octocat user1 usual normal
""")


def users(page: Page) -> Iterator[Place]:
    yield from page.in_steps(_USER_IN_COMMAND, samples=False)
    yield from page.in_steps(_USER_IN_PROSE, samples=False)
    yield from page.labelled("user", r"[a-z]+[._-]?[a-z]*\d+|[a-z]+\.[a-z]+")
    yield from page.labelled("username", r"(?!required|optional|string)[a-z][\w.-]{4,}")


def is_one_user(mention: Mention) -> bool:
    name = mention.value
    if name.lower() in _STOCK_USERS or is_stand_in(name) or mention.page.is_about(name):
        return False
    if mention.before.endswith("chown ") and not (mention.in_code or "`" in mention.before):
        return False
    return not (mention.in_source or name.endswith(("_id", "_name")))


_ACCOUNT = Shape(
    "--pro|--context|c0|0000000|id ",
    r"""
    --(?:project|profile|context)[=\s]["']? ([a-z]\w{0,30}(?:-\w{1,30}){1,4})\b
    | \b(C0[0-9A-Z]{7,10})\b(?!/)  # a Slack channel; with a slash, a thread that is cited
    | \b(?:[Cc]hat|[Cc]hannel|[Gg]roup|[Aa]ccount)(?:[\s_](?:id|ID))?(?:\sis)?
      [\s:=`]{1,3} (-?\d{8,19})\b
    | \b(?:id|ID)(?:\sis)?\s`? ((?=\w*\d)(?=[\w-]*[A-Z])(?=[\w-]*[a-z])[\w-]{25,60})\b  # a document
    """,
)


def accounts(page: Page) -> Iterator[Place]:
    return page.in_steps(_ACCOUNT)


def is_one_account(mention: Mention) -> bool:
    value = mention.value
    if value.startswith("C0"):
        return "XXX" not in value and is_order(mention)
    if not value.islower():
        is_made_up = "12345" in value or len(set(value)) < 4
        return not is_made_up and not mention.in_sample and is_rule(mention)
    is_cloud = re.search(r"\b(?:gcloud|bq|aws|az|kubectl|helm)\s", " ".join(mention.nearby))
    return bool(is_cloud) and not is_stand_in(value) and not value.endswith("-id")


_SERVICE_IN_COMMAND = Shape(
    "ctl |docker |podman |pm2 |brew services|tmux ",
    rf"""
      (?: \bsystemctl{_FLAGS}\s(?:restart|start|stop|status|reload|enable|is-active){_FLAGS}\s
        | \bjournalctl\s[^\n`|]{{0,40}}?-f?u\s
        | \b(?:docker|podman)\s(?:compose\s(?=[^\n`]{{0,40}}[a-z][-_]\w+[-_]\w))?
          (?:exec|restart|logs|stop|start|inspect|kill){_FLAGS}\s
        | \b(?:pm2|supervisorctl|brew\sservices)\s(?:restart|reload|start|stop|logs)\s
        | \blaunchctl\s(?:start|stop)\s
        | \blaunchctl\s[^\n`]{{0,30}}gui/(?:\$\(id\s-u\)|\$?\w{{1,6}})/
        | \bkubectl\s[^\n`]{{0,60}}\sdeploy(?:ment)?/
        | \bkubectl\s[^\n`]{{0,60}}\s(?=[a-z-]{{2,40}}-[0-9a-f]{{8,10}}-\w{{5}}\b)  # one pod
        | \btmux\s(?:attach|attach-session|send-keys)\s-t\s
      ) ([0-9a-f]{{12}}\b | {_NAME})
    """,
)
_SERVICE_IN_PROSE = Shape(
    "restart|service|container|unit |launchd|pod |deployment |session |容器|服务|重启",
    rf"""
    (?: \b(?:service|container|unit)\s(?:is\s)?(?:always\s)?(?:called|named)\s`?
      | (?:服务|容器)名称?(?:固定)?[是为叫]\s?`?
      | \b(?:container|systemd\s(?:unit|service)|launchd\s(?:job|label))\s(?:is\s)?`(?={_COMPOUND})
      | \b(?:pod|(?:tmux|screen)\ssession)\s(?:is\s|named\s|called\s)?`(?={_COMPOUND})
      | (?:服务|容器)\s?`(?={_COMPOUND})
      | \b(?:container|service|unit|pod) {_IS} (?={_COMPOUND})
      | ` (?={_COMPOUND}[\w.-]{{0,50}}(?:\.service`|`\s(?:container|systemd|launchd|pod|unit)\b))
      | \bservice\s(?=[\w.-]{{2,60}}\srestart\b)
      | (?:\b[Rr]estart\s(?:the\s)?|重启\s?) (?:
            (?:service\s|container\s|服务\s?|容器\s?) `
          | `? (?!systemd|launchd|[Dd]ocker\s) (?=[\w-]{{2,60}}
                (?:\.service\b|`?\s?(?:systemd\s)?(?:service|container|unit|服务|容器))) )
    ) ({_NAME})
    """,
)
# Units that a distribution or a product installs under the same name for everyone.
_STOCK_SERVICES = names("""
    nginx apache apache2 httpd caddy haproxy traefik ssh sshd cron crond docker containerd podman
    kubelet k3s coredns postgres postgresql mysql mysqld mariadb redis mongod mongodb memcached
    rabbitmq elasticsearch kafka grafana prometheus node systemd networkmanager networking network
    bluetooth cups ufw firewalld fail2ban rsyslog chrony chronyd ntp ntpd dbus postfix dovecot
    dnsmasq named bind9 unbound php tomcat jenkins gitlab ollama tailscaled cloudflared wg openvpn
    pipewire pulseaudio wireplumber gdm sddm libvirtd snapd smbd nfs avahi auditd nvidia nix hermes
    certbot logrotate unattended supervisor mosquitto syncthing vault consul etcd unit label
""")
_DEFINES_SERVICE = pattern(r"""
    (?: --name[=\s] | container_name:\s | /systemd/(?:system|user)/ | <string>
      | \bnew(?:-session)?\s.*-s\s
      | [Cc]reate\s.{0,30} ) ["'`]?$
""")


def services(page: Page) -> Iterator[Place]:
    yield from page.in_steps(_SERVICE_IN_COMMAND)
    yield from page.in_steps(_SERVICE_IN_PROSE, samples=False)
    yield from page.labelled("service container", r"[a-z]+[-_.][\w.-]+")


def _is_stock_service(name: str, mention: Mention) -> bool:
    """Packages have units such as `redis-server`. Containers are named by whoever starts them."""
    product, *rest = parts(name)
    is_container = "docker " in mention.before or "podman " in mention.before
    return product.rstrip("0123456789") in _STOCK_SERVICES and not (rest and is_container)


def is_local_service(mention: Mention) -> bool:
    name, page = mention.value.removesuffix(".service"), mention.page
    if name.startswith("com.apple.") or name == "ai.hermes.gateway":
        return False
    if _is_stock_service(name, mention) or is_phrase(name):
        return False
    if is_stand_in(name) or name.endswith(("id", ".js")) or mention.in_source:
        return False
    if name.isalpha() and not (mention.in_code or "`" in mention.before):
        return False
    if page.is_about(name) and (page.is_long or name.lower() in page.skill.description.lower()):
        return False
    if mention.in_sample and "kubectl" in mention.before:
        return False
    if "systemctl" in mention.before and page.says(["execstart="]):  # it writes the unit itself
        return False
    places = mention.repeats(name)
    return not any(_DEFINES_SERVICE.search(place.before[-60:]) for place in places)


_MODEL = Shape(
    "model|模型|gpt-0|claude-|gemini-0|deepseek-|qwen|llama0",
    r"""
    \b (?<![.-]) (?:
        gpt-\d | claude-(?:\d|(?:opus|sonnet|haiku)-\d) | gemini-\d | o[134]-(?:mini|pro|preview)
      | deepseek-(?:chat|reasoner|coder|[rv]\d) | qwen(?:\d|-(?:max|plus|turbo)) | llama-?\d
      | glm-\d | [Mm]ini[Mm]ax-[Mm]\d | kimi-k\d | grok-\d | gemma-?\d | doubao- | moonshot-v\d
      | mi[sx]tral[-:](?:large|medium|small|\d) | text-embedding-
    ) (?:[\w.:-]{0,50}\w)? (?![\w/])
    """,
)
_CALLED_A_MODEL = Shape(
    "model|模型",
    r"""(?: \b[Mm]odel\b | 模型 ) [^`.\n]{0,24} ` (?:[\w.-]{2,30}/)?
        ([A-Za-z]{2,20} (?=[\w.:-]*\d) [\d.]{0,4} (?:[-:][\w.]{1,20}){1,6}) `""",
)
_CHOOSES_MODEL = pattern(
    r"""(?i: model[\w.]{0,12}["']?\s?[=:\s] | \s-m\s | ollama\srun\s ) \s?["']?[\w/.-]{0,40}$"""
)
_MODELS_IN_A_SURVEY = 4


def models(page: Page) -> Iterator[Place]:
    """A skill that names many models compares them; it does not prescribe one."""
    found = list(islice(chain(page.in_steps(_MODEL), _named_as_models(page)), 200))
    distinct = {place.block.text[place.start : place.end] for place in found}
    return iter(found if len(distinct) < _MODELS_IN_A_SURVEY else ())


def _named_as_models(page: Page) -> Iterator[Place]:
    """New families appear every month, so a short skill's word for it is taken."""
    return iter(()) if page.is_long else page.in_steps(_CALLED_A_MODEL)


def is_fixed_model(mention: Mention) -> bool:
    page = mention.page
    if page.is_about(mention.value) or re.search(r"\.(?:md|json|ya?ml|gguf|py)$", mention.value):
        return False
    if not mention.in_code:
        return is_order(mention) if page.is_long else is_rule(mention)
    if mention.in_sample and (mention.in_source or page.documents_a_product):
        return False
    return bool(_CHOOSES_MODEL.search(mention.before[-70:]))

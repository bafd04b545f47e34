"""Process ids, user names, account ids, local service names and model ids."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from skillward.checks.magic_constant import wording
from skillward.checks.magic_constant.judgement import is_order, is_rule
from skillward.checks.magic_constant.mention import Mention, Page, pattern
from skillward.checks.magic_constant.wording import is_dummy_number, is_stand_in, names, parts

_NAME = r"[A-Za-z][\w.-]{1,60} (?<![.-]) (?![\w<{$*(-]|\.\w)"
_FLAGS = r"(?:\s-[\w=-]{1,24}(?:\s\d{1,6}\w?)?){0,4}"

_PROCESS = pattern(
    r"""
    (?: \bkill (?:\s-s\s\w{1,8}|\s-\w{1,8})? \s
      | (?: \bpid | \bprocess(?:\sid)? | 进程\s?(?:号|id)? ) (?:\sis(?:\salways)?|\s?[是为])? [\s=:：`*(]{0,4}
      | /proc/ | \b(?:strace|lsof|ps|gdb|top|renice)\s[^\n]{0,20}-p\s? )
    (\d{3,7})\b (?![.,-]\d) (?!(?<=process\s\d{3})|\s(?:rows|records|items|files|lines|requests))
    """,
    re.IGNORECASE,
)
_PROCESS_CLUES = [
    re.compile(clue)
    for clue in (r"kill [-\d]", r"p(?:id|rocess|roc/| )[^\n]{0,12}\d{3}", "进程")
]  # fmt: skip


def processes(page: Page) -> Iterator[Mention]:
    for clue in _PROCESS_CLUES:
        yield from page.mentions(clue, _PROCESS)


def is_one_process(mention: Mention) -> bool:
    is_count = mention.before.lower().endswith("process ") and mention.value.endswith("00")
    return not (is_count or is_dummy_number(mention.value) or mention.in_source)


_USER = pattern(rf"""
      \b(?:ssh|scp|rsync|sftp)\s (?:[^\n@`]{{0,80}}\s)? ([a-z][\w.-]{{1,30}})@(?!example)
    | (?: \b(?:sudo\s-[iH]?u | su\s- | chown(?:\s-R)? | psql\s[^\n]{{0,60}}-U | mysql\s[^\n]{{0,60}}-u )\s
        | --(?:username|assignee|reviewer|add-reviewer|add-assignee|author)[=\s]["']?
        | \b(?:switch|login)\s--user[=\s]
        | \b(?:[Ll]og|[Ss]ign)\s?in\s(?:to\s[\w\s]{{1,24}}\s)?as\s(?:the\s)?(?:user\s)?`?
        | \b(?:as|[Uu]se)\s(?:the\s)?(?:user|account)\s` | \bas\suser\s
        | \b(?:[Uu]ser\s?name|login|account)\s(?:is\s)?(?:always\s)?` | \b[Uu]ser\s?name\sis\s(?=\S+[.,]\s?)
        | \b(?:[Aa]ssign|review\sfrom)\b[\w\s]{{0,24}}`?@
        | (?:用户名|账号|用户)(?:固定|一律|总是)?[是为用]?\s?` | 用户名(?:固定)?[是为]\s?
      ) ({_NAME})
    | [以用]\s?`?({_NAME})`?\s?(?:用户|账号|身份)(?:登录|身份|执行|运行)
""")
_USER_CLUE = re.compile(
    r"@[\w$<]|sudo -|su -|chown | -u |--(?:user|a[sdu]|rev)|in (?:to .{1,24} )?as |user ?(?:name )?`"
    r"|as user|name is|(?:login|account) (?:is|`)|用户|账号"
)
_STOCK_USERS = names("""
    root admin administrator ubuntu debian centos ec2-user azureuser opc core pi vagrant git
    postgres mysql redis www-data nginx apache nobody node jenkins runner guest anonymous sa
    owner group copilot dependabot elastic neo4j docker alice bob octocat user1 usual normal
""")


def users(page: Page) -> Iterator[Mention]:
    return page.mentions(_USER_CLUE, _USER)


def is_one_user(mention: Mention) -> bool:
    name = mention.value
    if name.lower() in _STOCK_USERS or is_stand_in(name) or mention.page.is_about(name):
        return False
    return not (mention.in_sample or mention.in_source or name.endswith(("_id", "_name")))


_CLOUD_ACCOUNT = (
    re.compile(r"--(?:project|profile|context|subscription)[= ]"),
    pattern(r"""
        --(?:project|profile|context|subscription)[=\s]["']? ([a-z]\w{0,30}(?:-\w{1,30}){1,4})\b
    """),
)
_CHAT = re.compile(r"c0[0-9a-z]{7}"), pattern(r"\bC0[0-9A-Z]{7,10}\b(?!/)")


def accounts(page: Page) -> Iterator[Mention]:
    yield from page.mentions(*_CLOUD_ACCOUNT)
    yield from page.mentions(*_CHAT)


def is_one_account(mention: Mention) -> bool:
    value = mention.value
    if value.startswith("C0"):
        return "XXX" not in value and is_order(mention)
    is_cloud = re.search(r"\b(?:gcloud|bq|aws|az|kubectl|helm)\s", " ".join(mention.nearby))
    return bool(is_cloud) and not is_stand_in(value) and not value.endswith("-id")


_SERVICE = pattern(rf"""
      (?: \bsystemctl{_FLAGS}\s(?:restart|start|stop|status|reload|enable|disable|is-active){_FLAGS}\s
        | \bjournalctl{_FLAGS}\s-f?u\s
        | \b(?:docker|podman)\s(?:exec|restart|logs|stop|start|inspect|kill){_FLAGS}\s
        | \b(?:pm2|supervisorctl|brew\sservices)\s(?:restart|reload|start|stop|logs)\s
        | \blaunchctl\s(?:start|stop)\s | \blaunchctl\s[^\n`]{{0,30}}gui/(?:\$\(id\s-u\)|\$?\w{{1,6}})/
        | \bkubectl\s[^\n`]{{0,60}}\sdeploy(?:ment)?/ | \btmux\s(?:attach|attach-session|send-keys)\s-t\s
        | \b(?:service|container|unit)\s(?:is\s)?(?:always\s)?(?:called|named)\s`?
        | (?:服务|容器)名称?(?:固定)?[是为叫]\s?`?
      ) ({_NAME})
    | \bservice\s({_NAME})\s(?:restart|start|stop)\b
    | (?:\b[Rr]estart\s(?:the\s)?|重启\s?) `({_NAME})` \s?(?:service|container|unit|daemon|服务|容器)
    | (?:\b[Rr]estart\s(?:the\s)?(?:service|container)\s|重启(?:服务|容器)\s?) `({_NAME})`
    | (?:\b[Rr]estart\s|重启\s?) `?([a-z][\w-]{{1,60}})\.service\b
""")
_SERVICE_CLUE = re.compile(
    r"ctl |docker [erlsik]|podman |pm2 |services |tmux |restart|(?:called|named) |重启|服务名|容器名"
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
    (?: --name[=\s] | container_name:\s | /systemd/(?:system|user)/ | <string> | \bnew(?:-session)?\s.*-s\s
      | [Cc]reate\s.{0,30} ) ["'`]?$
""")


def services(page: Page) -> Iterator[Mention]:
    return page.mentions(_SERVICE_CLUE, _SERVICE)


def is_local_service(mention: Mention) -> bool:
    name, page = mention.value.removesuffix(".service"), mention.page
    if name.startswith("com.apple.") or name == "ai.hermes.gateway":
        return False
    if parts(name)[0].rstrip("0123456789") in _STOCK_SERVICES and not re.search(r"[-_]\d$", name):
        return False
    if is_stand_in(name) or name.endswith(("id", ".js")) or mention.in_source:
        return False
    if name.isalpha() and not (mention.in_code or "`" in mention.before):
        return False
    if page.is_about(name) and (page.is_manual or name.lower() in page.skill.description.lower()):
        return False
    if mention.in_sample and "kubectl" in mention.before:
        return False
    places = islice(page.occurrences(name), 20)
    return not any(_DEFINES_SERVICE.search(place.before[-60:]) for place in places)


_MODEL = (
    re.compile(r"gpt-|claude-[\dosh]|gemini-\d|deepseek-|qwen|llama-?\d|glm-\d|minimax-m|kimi-k|grok-\d|mi[sx]tral|gemma|o[134]-|text-embed|doubao-|moonshot-"),
    pattern(r"""
        (?<![\w.-]) (?:
            gpt-\d | claude-(?:\d|(?:opus|sonnet|haiku)-\d) | gemini-\d | o[134]-(?:mini|pro|preview)
          | deepseek-(?:chat|reasoner|coder|[rv]\d) | qwen(?:\d|-(?:max|plus|turbo)) | llama-?\d
          | glm-\d | [Mm]ini[Mm]ax-[Mm]\d | kimi-k\d | grok-\d | gemma-?\d | doubao- | moonshot-v\d
          | mi[sx]tral[-:](?:large|medium|small|\d) | text-embedding-
        ) (?:[\w.:-]{0,50}\w)? (?![\w/])
    """),
)  # fmt: skip
_CHOOSES_MODEL = pattern(r"""(?i: model[\w.]{0,12}["']?\s?[=:\s] | \s-m\s | ollama\srun\s ) \s?["']?[\w/.-]{0,40}$""")
_MODELS_IN_A_SURVEY = 4


def models(page: Page) -> Iterator[Mention]:
    found = list(islice(page.mentions(*_MODEL), 200))
    is_survey = len({mention.value for mention in found}) >= _MODELS_IN_A_SURVEY
    return (m for m in found if not is_survey or wording.UNIVERSAL(m.said))


def is_fixed_model(mention: Mention) -> bool:
    page = mention.page
    if page.is_about(mention.value) or re.search(r"\.(?:md|json|ya?ml|gguf|py)$", mention.value):
        return False
    if not mention.in_code:
        return is_order(mention) if page.is_manual else is_rule(mention)
    if mention.in_sample and (mention.in_source or page.documents_a_product):
        return False
    return bool(_CHOOSES_MODEL.search(mention.before[-70:]))

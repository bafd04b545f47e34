"""Home folders, and paths that are the layout of one machine."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from skillward.checks.magic_constant.mention import Mention, Page, pattern
from skillward.checks.magic_constant.wording import is_stand_in, names

# All that is under one folder is one finding, so each shape ends at the part that is personal.
_FOLDER = r"[\w\u4e00-\u9fff][\w.\u4e00-\u9fff-]{0,60} (?<!\.) (?![\w<{$*-])"
_START = r"(?<![\w./}>)*~\]-])"

_HOME = (
    re.compile(r"/(?:home|users)/"),
    pattern(rf"(?:{_START}|(?<=file://)) (?:/mnt/[a-z]|/[a-z]|[A-Z]:)? /(?:home|Users)/ {_FOLDER}"),
)
_WINDOWS_HOME = re.compile(r":\\"), pattern(rf"\b[A-Za-z]:\\{{1,2}}[Uu]sers\\{{1,2}} {_FOLDER}")
# The accounts that images and hosted runners come with.
_STOCK_ACCOUNTS = names("""
    runner ubuntu ec2-user node vscode linuxbrew jovyan shared public appuser nonroot vagrant pi
    codespace gitpod circleci jenkins git site sandbox claude agent admin administrator guest
""")

_WORK_FOLDERS = """
    [Pp]rojects?\\w{0,12} | [Cc]ode | [Dd]ev | [Dd]evelopment | Developer | src | repos | git | work
    | [Ww]orkspaces? | Sites | venvs | Documents | Dropbox
"""
_UNIX_PATH = (
    re.compile(r"/(?:opt|srv|data|mnt|media|volumes|scratch|nfs|var|nix|usr|root|workspace)\d?/"),
    pattern(rf"""{_START} (?:
        /(?:opt/homebrew|usr/local)/Cellar/[\w@.-]{{1,40}}/\d[\w.]{{0,20}}   # one installed version
      | /nix/store/[a-z0-9]{{32}} | /var/folders/\w\w/\w{{8,40}}
      | /(?: mnt/[a-z] | opt | srv | data\d? | mnt | media | Volumes | scratch | nfs | var/www
           | root | workspace ) / {_FOLDER}
    )"""),
)
_DRIVE_PATH = re.compile(r":(?:\\|/(?!/))"), pattern(rf"\b[C-Z]:(?:\\{{1,2}}|/) {_FOLDER}")
_UNDER_HOME = pattern(rf"""(?:~|\$HOME|\$\{{HOME\}}) / (?:
      (?:{_WORK_FOLDERS}) / {_FOLDER}
    | \.(?:nvm/versions/node|pyenv/versions|rbenv/versions)/v?\d[\d.]{{0,10}}\d
    | [a-z]\w{{1,30}} (?:[-_]\w{{1,30}}){{1,4}} (?=/)                        # a checkout in the home
)""")
_UNDER_HOME_CLUES = re.compile("~/"), re.compile(r"\$\{?home")
# Folders that a system or an installer makes in the same place for everyone.
_STOCK_FOLDERS = names("""
    homebrew local bin lib conda miniconda miniconda3 anaconda3 cuda rocm ros intel nvidia google
    microsoft containerd cni bitnami hostedtoolcache venv java gradle maven android-sdk x11 ml
    html www program programdata windows users python cdrom usb disk nfs share storage backup
    backups logs models datasets outputs inputs results user-data uploads images cache tools
    msys64 cygwin64 wsl wslg ftp adb windowspowershell powershell github volume
""")
_MAKES_IT = pattern(r"""
    \b(?: mkdir | clone | venv | worktree\sadd | WORKDIR | COPY | mount | New-Item | makedirs
        | --prefix | tar\s.*-C | docker\srun | mountPath | [Cc]reates? )\b | 创建 | 新建
""")


def homes(page: Page) -> Iterator[Mention]:
    yield from page.mentions(*_HOME)
    yield from page.mentions(*_WINDOWS_HOME)


def is_personal_home(mention: Mention) -> bool:
    account = _last_folder(mention)
    is_route = re.search(r"\b(?:GET|POST|PUT|PATCH|DELETE) $", mention.before[-8:])
    return not (is_route or account.lower() in _STOCK_ACCOUNTS or _is_stand_in(account))


def paths(page: Page) -> Iterator[Mention]:
    yield from page.mentions(*_UNIX_PATH)
    yield from page.mentions(*_DRIVE_PATH)
    for clue in _UNDER_HOME_CLUES:
        yield from page.mentions(clue, _UNDER_HOME)


def is_local_path(mention: Mention) -> bool:
    folder, page = _last_folder(mention), mention.page
    if re.match(r"[\\/]{1,2}(?:\.\.\.|…)", mention.after):
        return False
    # `D:\projects\shop` is as personal as `D:\shop`; `D:\projects` alone is not.
    inner = re.match(r"[\\/]{1,2}([\w-]+)(?![\w.-]*\.\w)", mention.after)
    is_general = folder.lower() in _STOCK_FOLDERS or _is_stand_in(folder)
    if is_general and not (inner and _holds_own_folders(mention, folder, inner[1])):
        return False
    if re.search(r"\.[a-z]{1,5}$", folder) and not inner:  # a file that is read or written
        return False
    if page.is_about(folder) and not is_general:
        return False
    is_inside_a_machine = mention.value.startswith(("/data", "/root", "/workspace", "/opt", "/srv"))
    if is_inside_a_machine and (mention.in_sample or page.documents_a_product):
        return False
    places = islice(page.occurrences(mention.value), 20)
    return not any(_MAKES_IT.search(place.before) for place in places)


def _holds_own_folders(mention: Mention, folder: str, inner: str) -> bool:
    containers = ("data", "projects", "work", "code", "dev", "repos", "src", "apps", "backups")
    if folder.lower() not in (*containers, "nfs", "storage", "share", "datasets"):
        return False
    return not (_is_stand_in(inner) or inner.lower() in _STOCK_FOLDERS)


def _last_folder(mention: Mention) -> str:
    return re.split(r"[\\/]", mention.value)[-1]


def _is_stand_in(folder: str) -> bool:
    return is_stand_in(folder) or any(word in folder for word in ("用户", "你的", "项目名", "路径"))

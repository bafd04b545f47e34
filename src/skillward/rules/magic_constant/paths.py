"""Home folders, and paths that are the layout of one machine."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.magic_constant.mention import Mention
from skillward.rules.magic_constant.page import Page, Place, pattern
from skillward.rules.magic_constant.wording import is_stand_in
from skillward.rules.prose import names

# All that is under one folder is one finding, so each shape ends at the part that is personal.
_FOLDER = r"(?u:\w[\w.-]{0,60}) (?<!\.) (?![\w<{$*-])"
_START = r"(?<![\w./}>)*~\]-])"
_SLASH = r"(?:\\{1,2}|/)"

_HOME = pattern(rf"""
    (?=/|.:)
    (?: (?:{_START}|(?<=file://)) (?:/mnt/[a-z]|/[a-z])? /(?:home|Users)/
      | \b[A-Za-z]:{_SLASH}[Uu]sers{_SLASH} ) {_FOLDER}
""")
# The accounts that images and hosted runners come with.
_STOCK_ACCOUNTS = names("""
    runner ubuntu ec2-user node vscode linuxbrew jovyan shared public appuser nonroot vagrant pi
    codespace gitpod circleci jenkins git site sandbox claude agent admin administrator guest
""")

# Folders whose subfolders are their owner's own.
_SHELVES = r"""(?i:
    projects?\w{0,12} | code | dev | development | developer | src | repos | git | work | sites
  | workspaces? | venvs | documents | dropbox | data | datasets | apps | backups? | nfs | storage
  | share | tools | (?<=data/)(?:users|home) | desktop(?=/[\w-]{1,40}/)
)"""
_PATH = pattern(rf"""
    (?=[/~$C-Z]) {_START} (?:
        /(?:opt/homebrew|usr/local)/Cellar/[\w@.-]{{1,40}}/\d[\w.]{{0,20}}   # one installed version
      | /usr/local/v?envs/{_FOLDER}
      | /nix/store/[a-z0-9]{{32}} | /var/folders/\w\w/\w{{8,40}}
      | /var/(?:log|lib)/(?=[a-z]{{2,30}}-[a-z-]{{2,30}}/) {_FOLDER}        # one app's own
      | /tmp/[\w.-]{{0,40}}? (?:\d{{6}} | [a-zA-Z]\d+[a-zA-Z]{{1,3}}\d[a-zA-Z]
                               | \d[a-zA-Z]{{1,3}}\d[a-zA-Z]{{1,3}}\d) [\w-]{{0,40}}  # of one run
      | (?: /(?:mnt/[a-z]|opt|srv|data\d?|mnt|media|Volumes|scratch|nfs|var/www|root|workspace)/
          | [C-Z]:{_SLASH} ) (?:{_SHELVES}{_SLASH})? {_FOLDER}
      | (?:~|\$HOME|\$\{{HOME\}}) / (?:
            {_SHELVES} / {_FOLDER}
          | \.(?:nvm/versions/node|pyenv/versions|rbenv/versions)/v?\d[\d.]{{0,10}}\d
          | [a-z][a-z0-9]{{1,30}} (?:[-_][a-z0-9]{{1,30}}){{1,4}} (?=/)     # a checkout in the home
    ))
""")
_SLASH_CLUE = re.compile(
    r"""/(?=[a-z.]) (?:
        (?:home|users)/
      | (?<![\w.]/) (?:opt|srv|data|mnt|media|volumes|scratch|nfs|var|tmp|nix|root|work
                     |usr/local/[cev])
      | (?: (?<=~/) | (?<=home/) | (?<=home\}/) | (?<=\b[c-z]:/) ) (?:\w|\.nvm|\.pyenv|\.rbenv)
    )""",
    re.VERBOSE,
)
_DRIVE_CLUE = re.compile(r":\\(?<=\b[c-z]:\\)")
# Folders that a system or an installer makes in the same place for everyone.
_STOCK_FOLDERS = names("""
    homebrew local bin lib conda miniconda miniconda3 anaconda3 cuda rocm ros intel nvidia google
    microsoft containerd cni bitnami hostedtoolcache venv java gradle maven android-sdk x11 ml
    html www program programdata windows users python cdrom usb disk nfs share storage backup
    backups logs models datasets outputs inputs results user-data uploads images cache tools
    unattended-upgrades cloud-init msys64 cygwin64 wsl wslg ftp adb windowspowershell
    powershell github volume
""")
_MAKES_IT = pattern(r"""
    \b(?: mkdir | clone | venv | worktree\sadd | WORKDIR | COPY | mount | New-Item | makedirs
        | --prefix | tar\s.*-C | docker\srun | mountPath | [Cc]reates? )\b | 创建 | 新建
""")


def homes(page: Page) -> Iterator[Place]:
    yield from page.anywhere(_SLASH_CLUE, _HOME)
    if "\\" in page.skill.text:
        yield from page.anywhere(_DRIVE_CLUE, _HOME)


def is_personal_home(mention: Mention) -> bool:
    account = _last_folder(mention)
    is_route = re.search(r"\b(?:GET|POST|PUT|PATCH|DELETE) $", mention.before[-8:])
    return not (is_route or account.lower() in _STOCK_ACCOUNTS or _is_stand_in(account))


def paths(page: Page) -> Iterator[Place]:
    yield from page.anywhere(_SLASH_CLUE, _PATH)
    if "\\" in page.skill.text:
        yield from page.anywhere(_DRIVE_CLUE, _PATH)


def is_local_path(mention: Mention) -> bool:
    folder, page = _last_folder(mention), mention.page
    if len(folder) == 1 or folder.lower() in _STOCK_FOLDERS or _is_stand_in(folder):
        return False
    is_file = re.search(r"\.[a-z]{1,5}$", folder) and not mention.after.startswith(("/", "\\"))
    if is_file and not mention.value.startswith("/var/www"):
        return False
    # A drive letter is one machine's choice, whatever is kept there.
    if page.is_about(folder) and not re.match(r"[C-Z]:|/mnt/|/Volumes/", mention.value):
        return False
    if page.is_long and mention.value.startswith(("~", "$")) and _is_sample_input(mention):
        return False
    # Manuals describe the inside of containers and servers.
    inside = ("/data", "/root", "/workspace", "/opt", "/srv", "/var/l")
    if page.is_long and mention.value.startswith(inside):
        return "/Cellar/" in mention.value
    return not any(_MAKES_IT.search(place.before) for place in mention.repeats())


def _is_sample_input(mention: Mention) -> bool:
    """A cell in a table of cases, or the argument in a line that shows an option."""
    return mention.block.kind == "row" or bool(re.search(r"--[\w-]+[= ]$", mention.before[-30:]))


def _last_folder(mention: Mention) -> str:
    return re.split(r"[\\/]", mention.value)[-1]


def _is_stand_in(folder: str) -> bool:
    return is_stand_in(folder) or any(word in folder for word in ("用户", "你的", "项目名", "路径"))

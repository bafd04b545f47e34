"""Names of programs and packages that the rule has to know."""

from __future__ import annotations

from skillward.rules.prose import names

_BUILT_IN = names("""
    alias autoload bg bind bindkey break builtin caller case cd command compdef compgen compinit
    complete continue coproc declare dirs disown do done echo elif else enable esac eval exec exit
    export false fc fg fi for function getopts hash help history if in jobs kill let local logout
    mapfile popd print printf pushd pwd read readarray readonly rehash return select set setopt
    shift shopt source suspend test then time times trap true type typeset ulimit umask unalias
    unset unsetopt until wait while deactivate
""")
# Each belongs to one system, so a skill that uses it says by that alone where it applies.
_OF_ONE_SYSTEM = names("""
    afplay brew caffeinate codesign csrutil defaults diskutil ditto dscacheutil dscl hdiutil
    ioreg launchctl log mdfind mdls mdutil networksetup open osascript otool pbcopy pbpaste plutil
    pmset port say screencapture scutil security shortcuts sips softwareupdate spctl sw_vers
    system_profiler textutil tmutil vm_stat xattr xcode-select xcodebuild xcrun

    add-apt-repository apk apt apt-cache apt-get dnf dpkg emerge flatpak makepkg pacman paru pkg
    rpm snap yay yum zypper home-manager nix nix-build nix-env nix-prefetch-url nix-shell nix-store
    nixos-rebuild doas firewall-cmd journalctl loginctl service sudo systemctl timedatectl ufw
    xdg-open nvcc nvidia-smi rocm-smi salloc sacct sbatch scancel scontrol sinfo squeue srun

    choco cls cmd copy cygpath del findstr icacls iex ipconfig irm iwr netsh powershell py reg
    robocopy sc schtasks scoop setx start taskkill tasklist where winget wmic wsl wslpath
""")
# Shell functions that a profile defines, which are on nobody's PATH.
_SHELL_FUNCTIONS = names("conda module nvm rvm sdk workon")
_STAND_INS = names("app bar baz cli cmd1 cmd2 command1 command2 foo program script tool xxx")
# Skills write calls of the agent's own tools in shell blocks, and mislabel other languages.
_NOT_SHELL = names("""
    cronjob delegate_task memory process read_file search_files skill_manage skill_view terminal
    web_extract web_search write_file
    assert async await class const def except from import new raise try var with yield
    bad die error fail info load ok run skip warn
""")
NEVER_MISSING = _BUILT_IN | _OF_ONE_SYSTEM | _SHELL_FUNCTIONS | _STAND_INS | _NOT_SHELL

VERBS = names("""
    add analyze apply assemble auth build call cancel check clean close config configure connect
    convert create debug decay delete deploy describe destroy dev diagnose disable doctor down
    download edit enable evaluate export fetch fix format generate get identify import init inspect
    lint list login lookup merge migrate modify plan prepare preview publish pull push put query
    release remove render report reset restart restore review run save scan schema search send serve
    set setup show start status stop submit sync train up update upgrade upload validate verify view
""")
"""In prose, "run `apply`" or "use `list --all`" means a subcommand of the program at hand."""

PROJECT_TOOLS = names("""
    alembic bandit biome black celery coverage cypress django-admin eslint flake8 flask gunicorn
    isort jest mkdocs mocha mypy next nox nx playwright pre-commit prettier prisma pylint pyright
    pytest rails rake rspec rubocop ruff sphinx-build stylelint tox ts-node tsc tsx turbo twine
    gradlew jupyter mvnw tensorboard torchrun uvicorn vite vitest webpack
""")
"""They come with the project that the skill is used in, and are on PATH only inside it."""

EVERYDAY = names("""
    awk basename bash cat chmod chown cp cut date df diff dirname du env find grep gzip head ln ls
    mkdir mktemp mv ps rm sed sh sleep sort tail tar tee touch tr uname uniq wc which
""")

WELL_KNOWN = names("""
    ansible ansible-playbook argocd aws az azd bazel bun bundle cargo claude clang cmake codex
    composer curl dart dbt deno docker docker-compose dotnet ffmpeg ffprobe firebase flutter flux
    fly gcc gcloud gem gh git glab go gpg gradle grep helm hermes heroku hugo istioctl java jq kind
    kubectl kustomize linkerd magick make minikube mongosh mvn mysql netlify nginx node npm npx
    ollama openssl pandoc php pip pip3 pipx pnpm podman poetry psql pulumi pwsh python python3
    redis-cli rg rsync ruby rustc rustup sqlite3 ssh stripe supabase swift tailscale terraform
    tesseract tmux unzip uv uvx vault vercel wget wrangler xargs yarn yq
""")

PROGRAMS_OF = {
    package: names(programs)
    for packages, programs in {
        "ansible": "ansible-galaxy ansible-playbook ansible-vault",
        "awscli": "aws",
        "azure azure-cli": "az",
        "bind-utils dnsutils": "dig host nslookup",
        "cowsay": "cowthink",
        "bun": "bunx",
        "build-essential": "cc g++ gcc make",
        "coreutils": "gdate gtimeout",
        "csvkit": "csvcut csvgrep csvjoin csvjson csvlook csvsort csvsql csvstat in2csv",
        "ffmpeg": "ffplay ffprobe",
        "gcp google-cloud-sdk gcloud": "bq gcloud gsutil",
        "ghostscript": "gs",
        "github": "gh",
        "gitlab": "glab",
        "golang": "go gofmt",
        "graphviz": "dot neato",
        "httpie": "http https",
        "huggingface huggingface-hub": "hf huggingface-cli",
        "imagemagick": "compare composite convert identify magick mogrify montage",
        "inotify-tools": "inotifywait",
        "java jdk openjdk": "gradle jar java javac mvn",
        "k8s kubernetes": "helm kubectl kustomize",
        "latex texlive": "bibtex chktex kpsewhich latexmk lualatex pdflatex tlmgr xelatex",
        "libreoffice": "soffice",
        "maven": "mvn",
        "mermaid mermaid-cli": "mmdc",
        "mongodb": "mongodump mongorestore mongosh",
        "mysql": "mysqladmin mysqldump",
        "neovim": "nvim",
        "net": "dotnet",
        "netcat": "nc",
        "node nodejs": "corepack node npm npx",
        "poppler poppler-utils": "pdfimages pdfinfo pdftoppm pdftotext pdfunite",
        "postgres postgresql": "createdb pg_dump pg_isready pg_restore psql",
        "protobuf": "protoc",
        "ripgrep": "rg",
        "rust rustup": "cargo rustc rustup",
        "typescript": "tsc",
        "uv": "uvx",
    }.items()
    for package in packages.split()
}
"""Packages and products whose programs have other names."""


def probably_meant(program: str) -> list[str]:
    """Well-known programs that are one slip of the fingers away."""
    from rapidfuzz.distance import OSA

    if program in WELL_KNOWN:
        return [f"{program}3"] if program in ("python", "pip") else []
    if len(program) < 4:
        return [name for name in sorted(WELL_KNOWN) if sorted(name) == sorted(program)]
    return [name for name in sorted(WELL_KNOWN) if OSA.distance(name, program) == 1]

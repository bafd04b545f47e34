"""Skills as people really save them, to be shown to each host."""

import os

PLAIN = "---\nname: NAME\ndescription: About NAME.\n---\n\nDo it.\n"


def fields(lines):
    return f"---\n{lines}\n---\n\nDo it.\n"


def extra(lines):
    return fields(f"name: NAME\ndescription: About NAME.\n{lines}")


def described(value):
    return fields(f"name: NAME\ndescription: {value}")


TEXTS = {
    "plain": PLAIN,
    "no-name": fields("description: About NAME."),
    "empty-name": fields("name:\ndescription: About NAME."),
    "other-name": fields("name: called-otherwise\ndescription: About NAME."),
    "spaced-name": fields("name: Spaced Out\ndescription: About NAME."),
    "long-name": fields(f"name: {'n' * 70}\ndescription: About NAME."),
    "number-name": fields("name: 2024\ndescription: About NAME."),
    "list-name": fields("name: [a, b]\ndescription: About NAME."),
    "no-description": fields("name: NAME"),
    "empty-description": described('""'),
    "list-description": described("[about, it]"),
    "number-description": described("12"),
    "long-description": described("word " * 400),
    "folded": described(">\n  About\n  NAME."),
    "colon": described("About NAME. Rule: be kind."),
    "colon-two-lines": described("About NAME. Rule: be\n  kind: always."),
    "backtick": described("`NAME` does it."),
    "star": described("*Bold* start."),
    "bracket-start": described("[beta] About NAME."),
    "quote-start": described('"Quoted" start.'),
    "open-quote": described('"About NAME.'),
    "hash": described("Post to #releases now."),
    "no-space": fields("name: NAME\ndescription:About NAME."),
    "hints": extra("argument-hint: [a] [b]"),
    "folded-and-hints": fields("description: >\n  About NAME.\nargument-hint: [a] [b]"),
    "other-colon": extra("author: Me: myself"),
    "other-backtick": extra("author: `me`"),
    "open-list": extra("tags: [a, b"),
    "tab": extra("metadata:\n\tkey: value"),
    "stray-line": extra("just some words"),
    "twice": extra("description: Again."),
    "twice-other": extra("tags: a\ntags: b"),
    "text-metadata": extra("metadata: words"),
    "no-frontmatter": "# Heading of NAME\n\nDo it.\n",
    "blank-first": "\n" + PLAIN,
    "unclosed": "---\nname: NAME\ndescription: About NAME.\n\nDo it.\n",
    "not-a-mapping": fields("- a\n- b"),
    "no-body": "---\nname: NAME\ndescription: About NAME.\n---\n",
    "empty": "",
    "bom": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "latin": PLAIN + "Caf\udce9\n",
    "large": PLAIN + "Many words.\n" * 25_000,
    "user-only": extra("disable-model-invocation: true"),
    "user-only-yes": extra("disable-model-invocation: yes"),
    "user-only-one": extra("disable-model-invocation: 1"),
    "user-only-no": extra('disable-model-invocation: "false"'),
    "model-only": extra("user-invocable: false"),
    "paths": extra('paths: ["src/**"]'),
    "paths-all": extra('paths: "**"'),
    "other-platform": extra("platforms: [plan9]"),
    "other-os": extra("metadata:\n  {openclaw: {os: [plan9]}}"),
    "lacks-program": extra("metadata:\n  {openclaw: {requires: {bins: [no-such-program]}}}"),
    "lacks-variable": extra("metadata:\n  {openclaw: {requires: {env: [NO_SUCH_VARIABLE]}}}"),
    "always": extra("metadata:\n  {openclaw: {always: true, requires: {bins: [no-such]}}}"),
    "old-key": extra("metadata:\n  {clawdbot: {os: [plan9]}}"),
    "switched-off": PLAIN,
    "sidecar": PLAIN,
    "executable": PLAIN,
    "技能": PLAIN,
    "With Space": PLAIN,
    ".dotted": PLAIN,
    ".hidden/under-dot": PLAIN,
    "group/two-deep": PLAIN,
    "a/b/c/d/e/six-deep": PLAIN,
    "a/b/c/d/e/f/seven-deep": PLAIN,
    "plain/nested": PLAIN,
    "plain/references/in-references": PLAIN,
    ".curator_backups/backed-up": PLAIN,
    "twin-a": fields("name: twin\ndescription: About NAME."),
    "twin-b": fields("name: twin\ndescription: About NAME."),
}


def write(folder, text=PLAIN, file="SKILL.md", encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    content = text.replace("NAME", folder.name).encode(encoding, "surrogateescape")
    (folder / file).write_bytes(content)
    return folder / file


def install(root, elsewhere):
    for path, text in TEXTS.items():
        write(root / path, text)
    write(root / "lower-case", file="skill.md")
    write(root / "wide", encoding="utf-16")
    write(
        root / "sidecar/agents", "policy:\n  allow_implicit_invocation: false\n", file="openai.yaml"
    )
    (root / "executable/SKILL.md").chmod(0o777)
    (root / "linked-folder").symlink_to(write(elsewhere / "linked-folder").parent)
    for name in ("linked-file", "hard-link", "dead-link"):
        (root / name).mkdir()
    (root / "linked-file/SKILL.md").symlink_to(write(elsewhere / "linked-file"))
    (root / "dead-link/SKILL.md").symlink_to(elsewhere / "gone")
    os.link(write(elsewhere / "hard-link"), root / "hard-link/SKILL.md")
    write(root / "linked-inside", file="text.md")
    (root / "linked-inside/SKILL.md").symlink_to("text.md")

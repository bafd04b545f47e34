"""Until its last caller has moved."""


def folders_around(path: str) -> list[str]:
    return [path]

"""How a setting is declared: its default, its meaning and its range, in one place."""

from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast, dataclass_transform

T = TypeVar("T")


class DeclaredSetting(NamedTuple):
    default: Any
    meaning: str
    within: tuple[float, float] | None


def setting(default: T, meaning: str, *, within: tuple[float, float] | None = None) -> T:
    """Declare a setting. A number outside `within` is clamped to it."""
    return cast(T, DeclaredSetting(default, meaning, within))


@dataclass_transform(kw_only_default=True)
class Group:
    """Frozen values with defaults.

    Dataclasses would do, but making them would take a sixth of the time of a prompt hook.
    """

    declared: ClassVar[dict[str, DeclaredSetting]] = {}

    def __init_subclass__(cls) -> None:
        own = {
            name: value for name, value in vars(cls).items() if isinstance(value, DeclaredSetting)
        }
        for name, declared in own.items():
            setattr(cls, name, declared.default)
        groups = (base for base in cls.__bases__ if issubclass(base, Group))
        cls.declared = {name: d for group in groups for name, d in group.declared.items()} | own

    def __init__(self, **values: Any) -> None:
        if unknown := values.keys() - self.declared.keys():
            raise TypeError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        vars(self).update({name: d.default for name, d in self.declared.items()} | values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("Settings cannot be changed; use `but`.")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def but(self, **values: Any) -> Self:
        return type(self)(**vars(self) | values)

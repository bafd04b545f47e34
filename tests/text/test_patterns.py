import pkgutil
import re
from importlib import import_module

import pytest

from skillward.text.patterns import regex


def test_a_pattern_is_compiled_at_first_use():
    broken = regex("(")
    assert regex("a+", re.IGNORECASE).findall("Aa b a") == ["Aa", "a"]
    with pytest.raises(re.error):
        broken.search("")


def test_every_deferred_pattern_compiles():
    packages = [import_module(f"skillward.{name}") for name in ("rules", "routing", "text")]
    found = (m for p in packages for m in pkgutil.walk_packages(p.__path__, f"{p.__name__}."))
    values = [value for module in found for value in vars(import_module(module.name)).values()]
    deferred = [value for value in values if type(value) is type(regex(""))]
    assert len(deferred) > 50
    assert all(pattern.pattern for pattern in deferred)

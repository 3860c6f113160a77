"""Lets this project import its package `resources` where a user has a module of that name."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType

_ours: dict[str, ModuleType] = {}


@contextmanager
def own_resources() -> Iterator[None]:
    """Inside, `import resources` gives ours. Before and after, it gives the user's."""
    spec = PathFinder.find_spec("resources", [str(Path(__file__).parents[1])])
    found = find_spec("resources")
    if spec is None or (found and found.origin == spec.origin):
        yield
        return
    theirs = _take_out()
    sys.modules.update(_ours or {"resources": module_from_spec(spec)})
    try:
        yield
    finally:
        _ours.update(_take_out())
        sys.modules.update(theirs)


def _take_out() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] == "resources"]
    return {name: sys.modules.pop(name) for name in names}

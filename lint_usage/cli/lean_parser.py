"""Halves the time that libcst takes to import, in a process where nothing else uses it."""

import dataclasses
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: Its metadata, typed visitors and Python parser. We walk the trees of its native parser ourselves.
_UNUSED = ("libcst.metadata", "libcst.helpers", "libcst._typed_visitor", "libcst._batched_visitor", "libcst._parser")

_dataclass = dataclasses.dataclass


class _Blanks:
    """Stands in for the unused modules. Whatever is imported from one is an empty class."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        loader: Any = self  # To import the abstract `Loader` would cost all that is saved.
        return ModuleSpec(name, loader, is_package=True) if name.startswith(_UNUSED) else None

    def create_module(self, _: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__file__="", __getattr__=lambda name: type(name, (), {}))


def _lean_dataclass(cls: Any = None, /, **options: Any) -> Any:
    """Make libcst's nodes without freezing them, which also takes a fifth off each parse."""
    if cls is None:
        return lambda cls: _lean_dataclass(cls, **options)
    is_node = cls.__module__.startswith("libcst.") and hasattr(cls, "_codegen")
    if is_node and "__post_init__" in vars(cls):
        del cls.__post_init__  # It only validates, and all our nodes come from the parser.
    # A node has its own `__repr__`, and compares by identity.
    return _dataclass(cls, **({"repr": False, "eq": False} if is_node else options))


def install() -> None:
    dataclasses.dataclass = _lean_dataclass
    sys.meta_path.insert(0, _Blanks())

"""Looks up names: locals, closures, module-level names on demand, and imports."""

import builtins
import os
import re
from functools import partial

import libcst as cst

from lint_usage.analysis.changes import Changing
from lint_usage.analysis.frames import Frame, Scope
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.values import MISSING, UNKNOWN, Class, Function, Module, Object, Value, known, options
from lint_usage.providers.caching import LONG_TEXT
from lint_usage.providers.dialects import dialect_of_type
from lint_usage.source.outline import Outline, Piece, remembered, word_offsets
from lint_usage.source.parsing import Site, tree_of
from lint_usage.source.setters import setters

_BINDS = re.compile(
    r"\s*(?::[^=\n]+|(?:\s*,\s*\w+)+\s*|\[[^\n=]*\]\s*)?[+|]?=(?!=)|\.(?:append|extend|update|add|sort)\("
)
_IMPORT = re.compile(r"^[ \t\f]*(?:lazy +)?(?:from[\w.\s\\]+?)?\bimport\b", re.MULTILINE)
_STAR_IMPORT = re.compile(r"from [\w.]+ import \*")
_DISPLAY = re.compile(r"(_*[A-Z][A-Z0-9_]*)(?::[^=]+)? = [\[{]\n")
_PROSE = re.compile(r"""["'](?:""|(?:[\w,.]+ ){6})""")
_BLOCK = re.compile(r"(?:with|if|for|while|try)\b")
_LONG_TABLE = 2500
_LONG_BLOCK = 5000
_MAX_BINDINGS = 8
_LONGEST_TARGETS = 300
#: The code may be for a newer Python than the one that runs us.
_BUILTINS = frozenset({*dir(builtins), "frozendict"})


def external(qualified: str, site: Site | None = None) -> Object:
    """Something from outside the project, or a built-in."""
    found = Object(qualified.rpartition(".")[2], site=site)
    found.qualified, found.is_global, found.born = qualified, True, 0
    found.dialect = dialect_of_type(qualified)
    return found


def defined(piece: Piece, receiver: Value | None = None) -> Value:
    return Class(piece) if piece.kind == "class" else Function(piece, receiver=receiver)


def lookup(m: Machine, name: str) -> Value:
    scope: Scope | None = m.frame.scope
    while scope:
        if name in scope.fields:
            if m.watched and (watch := m.watched.get((scope, name))) and watch[1] is not m.handling:
                watch[0].gathers = True
            return known(scope.fields[name])
        scope = scope.outer
    found = global_name(m, m.frame.piece.outline, name)
    if found is MISSING:
        # A name from a star import that is out of sight, or from the code around a snippet.
        found = external(name) if name in _BUILTINS else m.memo.setdefault((lookup, name), Object(name))
    return found


def bind(m: Machine, name: str, value: Value) -> Scope:
    scope = m.frame.scope.elsewhere.get(name, m.frame.scope)
    m.write(scope, name, value)
    return scope


def global_name(m: Machine, outline: Outline, name: str) -> Value:
    """A module-level name. Only the statements that bind it are run, and only once it is needed."""
    if (found := m.globals.get((outline, name))) is None:
        if piece := outline.definitions.get(name):
            found = defined(piece)
        elif pieces := _binders(outline, name):
            found = lazy = Object(name)
            lazy.is_global = lazy.shared = True
            lazy.born, lazy.resolve = 0, partial(_run_binders, m, pieces, lazy)
        else:
            found = MISSING
        m.globals[outline, name] = found
    return known(found)


def _binders(outline: Outline, name: str) -> list[Piece]:
    if (_binders, name) not in outline.memo:
        found = [piece for piece in outline.statements if name in piece.text and _binds(piece, name)]
        # A script's long blocks often import or rebind a name once more, and each name would run them all again.
        found[1:] = (piece for piece in found[1:] if len(piece.text) < _LONG_BLOCK or not _BLOCK.match(piece.text))
        outline.memo[_binders, name] = found[:_MAX_BINDINGS] or _star_imports(outline)
    pieces: list[Piece] = outline.memo[_binders, name]
    return pieces


@remembered
def _star_imports(outline: Outline) -> list[Piece]:
    return [piece for piece in outline.statements if "import *" in piece.text and _STAR_IMPORT.search(piece.text)]


def _binds(piece: Piece, name: str) -> bool:
    text = piece.text
    for offset in word_offsets(text, name):
        before = text[max(0, offset - _LONGEST_TARGETS) : offset].rpartition("\n")[2]
        if not piece.outline.is_code(piece.start + offset) or before.endswith("."):
            continue
        if before.endswith((" as ", "for ")) or _first_import(piece) <= offset:
            return True
        if _BINDS.match(text, offset + len(name)) and re.fullmatch(r"\s*(?:\w+\s*[,=]\s*)*", before):
            return True
    return False


@remembered
def _first_import(piece: Piece) -> int:
    """From where on a name in a statement may be an imported one."""
    found = _IMPORT.search(piece.text) if "import" in piece.text and not piece.text.startswith("if __name__") else None
    return found.end() if found else len(piece.text)


def _run_binders(m: Machine, pieces: list[Piece], lazy: Object) -> Value:
    if len(pieces) == 1 and (taken := _only_import(m, pieces[0], lazy.name)):
        relative = taken[0].lstrip(".")
        return _import_of(m, _find(m, pieces[0], relative, len(taken[0]) - len(relative)), relative, taken[1])
    if all(_is_steady_table(m, piece) for piece in pieces):
        return lazy
    value = _first_value(m, pieces, lazy.name)
    return _as_set_later(m, pieces[0].outline, lazy.name, value) if m.prompting else value


def _first_value(m: Machine, pieces: list[Piece], name: str) -> Value:
    # A scope of its own keeps a statement that binds several names from undoing what the root has since done to them.
    key = _run_binders, *pieces
    if key not in m.memo:
        m.memo[key] = Scope(m.module_scope(pieces[0]))
        for piece in pieces:
            m.aside(Frame(piece, m.memo[key], once=True), m.run, tree_of(piece).statements)
    scope: Scope = m.memo[key]
    if name in scope.fields:
        return scope.fields[name]
    for module in scope.rest:
        if isinstance(module, Module) and (found := module_member(m, module, name)) is not MISSING:
            return found
    return external(name)


def _as_set_later(m: Machine, outline: Outline, name: str, first: Value) -> Value:
    """Run the functions that may put something changing under a name, on a stand-in for its module."""
    running = {frame.piece for frame in m.frame.chain()}
    module = Scope(None)
    module.fields[name] = first
    for piece in setters(outline, name):
        if piece not in running and m.screen.scent.stores_change(piece, name):
            frame = Frame(outline.statements[0], module, depth=m.frame.depth, once=True)
            m.aside(frame, m.maybe, partial(m.syntax.invoke, m, Function(piece, closure=module), None))
    # A bare time is that of some event, and stays as it is until the next.
    found = options(value := module.fields[name])
    return first if value is first or any(type(one) is Changing and one.samples for one in found) else value


def _is_steady_table(m: Machine, piece: Piece) -> bool:
    """A long display of data, such as a list of models, with no prompt, no trigger word and nothing that changes."""
    table = _DISPLAY.match(piece.text) if len(piece.text) > _LONG_TABLE else None
    if not table or LONG_TEXT.search(table[1]) or _PROSE.search(piece.text):
        return False
    return not m.screen.topics(piece) and not m.screen.scent.gives_change(piece)


def _only_import(m: Machine, piece: Piece, name: str) -> tuple[str, str] | None:
    """The module and the name there, if a statement just imports a name. Then it need not be parsed."""
    is_guarded = piece.text.startswith(("if TYPE_CHECKING:", "try:")) and "\nelse:" not in piece.text
    is_plain = piece.is_import or (is_guarded and not re.search(rf"\n\s+{name}\b[^\n]*=", piece.text))
    taken = m.project.imports.names(piece.file.path).get(name) if is_plain else None
    return taken if taken and f"from {taken[0]} import" in piece.text else None


def module_member(m: Machine, module: Module, name: str) -> Value:
    folder = module.path
    if module.path.endswith(".py"):
        folder = os.path.dirname(module.path) if module.path.endswith("__init__.py") else ""
        outline = m.project.outline(module.path)
        found = global_name(m, outline, name) if outline else UNKNOWN
        # `from . import sub` in a package's own `__init__` leads back here, and means the submodule.
        is_submodule = folder and isinstance(found, Object) and m.project.imports.find_module(folder, name, 1)
        if found is not MISSING and (not is_submodule or _hides_submodule(m, module, name)):
            return found
    path = m.project.imports.find_module(folder, name, 1) if folder else None
    return Module(path) if path else MISSING


def _hides_submodule(m: Machine, package: Module, name: str) -> bool:
    """After `from .gateway import gateway` the name means what was imported."""
    return m.project.imports.origin(package.path, name).endswith(f".{name}.{name}")


def _dotted(node: cst.BaseExpression | None) -> str:
    if isinstance(node, cst.Attribute):
        return f"{_dotted(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def _find(m: Machine, importer: Piece, dotted: str, level: int = 0) -> Module | None:
    path = importer.file.path
    found = m.project.imports.find_module(importer.file.folder, dotted, level)
    # A script named after the library that it imports, or a stray folder of that name, is not that library.
    return Module(found) if found and (level or found != path) else None


def run_import(m: Machine, node: cst.Import | cst.LazyImport) -> None:
    for alias in node.names:
        dotted = _dotted(alias.name)
        name = _dotted(alias.asname.name) if alias.asname else dotted.partition(".")[0]
        meant = dotted if alias.asname else name
        module = _find(m, m.frame.piece, dotted)
        in_project = module and (module.path.endswith(".py") or "." in dotted)
        bind(m, name, (in_project and _find(m, m.frame.piece, meant)) or external(meant))


def run_import_from(m: Machine, node: cst.ImportFrom | cst.LazyImportFrom) -> None:
    dotted = _dotted(node.module)
    module = _find(m, m.frame.piece, dotted, len(node.relative))
    if isinstance(node.names, cst.ImportStar):
        m.frame.scope.rest += (module,) if module else ()
        return
    for alias in node.names:
        name = _dotted(alias.name)
        bind(m, _dotted(alias.asname.name) if alias.asname else name, _imported(m, module, dotted, name))


def _import_of(m: Machine, module: Module | None, dotted: str, name: str) -> Value:
    found = module_member(m, module, name) if module else MISSING
    return external(f"{dotted}.{name}".lstrip(".")) if found is MISSING else found


def _imported(m: Machine, module: Module | None, dotted: str, name: str) -> Value:
    """What the project defines is looked up only once it is needed."""
    if not module:
        return _import_of(m, None, dotted, name)
    lazy = Object(name)
    lazy.is_global, lazy.born, lazy.resolve = True, 0, partial(_import_of, m, module, dotted, name)
    return lazy


def constant(m: Machine, value: Value) -> Value:
    """Resolve a value if it is a module-level name or a class constant, which costs little."""
    value = known(value)
    return m.force(value) if isinstance(value, Object) and (value.is_global or value.name.isupper()) else value

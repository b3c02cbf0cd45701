"""Which pieces of a project mention a name that another piece defines."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING

from lint_usage.patterns import lazy_pattern
from lint_usage.providers.caching import PROMPT_PART
from lint_usage.source.outline import Outline, Piece, remembered, word_before
from lint_usage.source.searching import holds

if TYPE_CHECKING:
    from lint_usage.source.project import Project

_STUB = lazy_pattern(r"""(?:NotImplementedError.*|: ?\.\.\.|\n[ \t]+(?:\.\.\.|pass)|:\s*return "")\s*\Z""")
_MAX_OVERRIDES = 4
_MAX_FACTORIES = 2
_FIRST_USERS = 16
_FIRST_CONSTRUCTORS = 8
#: A base class that more files than this import belongs to a framework, whose callers say little about one subclass.
_MANY = 20


def _is_stub(method: Piece) -> bool:
    return "abstract" in method.text[: method.head - method.start] or bool(_STUB.search(method.text[-200:]))


def _may_be_own(user: Piece, member: Piece) -> bool:
    """Whether `self.name` in one class may mean a member of another."""
    ours, theirs = user.owner, member.owner
    if not ours or not theirs or ours is theirs:
        return theirs is not None
    return ours.name in theirs.base_names or (bool(ours.base_names) and member.name not in ours.definitions)


@remembered
def _factories(cls: Piece) -> list[str]:
    """The functions and instances beside a class that give one of it. A package may export those alone."""
    makers = (piece for piece in cls.outline.pieces if piece.kind != "class" and f"{cls.name}(" in piece.text)
    return [piece.name or piece.text.partition(" ")[0].rstrip(":") for piece in islice(makers, _MAX_FACTORIES)]


class Users:
    """It remembers pieces, so the project starts a new one whenever a file's outline changes."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.of = cache(lambda piece, name: list(self._search(piece, name, self._reaching(piece, name))))
        self.first = cache(self._first)
        self.anywhere = cache(self._anywhere)
        self._holding = cache(lambda word: [path for path in project.paths if holds(project.data(path), word)])
        self.constructing = cache(self._constructing)
        self.overrides = cache(self._overrides)
        self.methods_near = cache(self._methods_near)

    def _first(self, piece: Piece, name: str) -> list[Piece]:
        return list(islice(self._search(piece, name, self._reaching(piece, name)), _FIRST_USERS))

    def _constructing(self, cls: Piece) -> list[Piece]:
        """The first pieces that call a class."""
        call = f"{cls.name}("
        users = self._search(cls, cls.name, self._reaching(cls, call))
        return list(islice((user for user in users if call in user.text), _FIRST_CONSTRUCTORS))

    def _anywhere(self, method: Piece) -> list[Piece]:
        """The first callers of a method, in files that need not import its class. It searches the whole project."""
        outlines = map(self._project.outline, self._holding(f".{method.name}(".encode()))
        return list(islice(self._search(method, method.name, outlines), _FIRST_USERS))

    def _reaching(self, piece: Piece, name: str) -> Iterator[Outline | None]:
        """A piece's own file, and those that mention `name` and may import it."""
        project, own, top = self._project, piece.file.path, piece
        while top.owner:
            top = top.owner
        # A base class calls what its subclasses define, and so does code that knows only the base class.
        bases = filter(None, (project.imports.source(own, base) for base in top.base_names if top is not piece))
        near = {*project.naming(top.name or name), *project.importers(own)}
        further = [path for maker in _factories(top) for path in project.naming(maker)] if top is not piece else []
        for path, base in bases:
            near.add(path)
            if len(project.naming(base)) < _MANY and project.defines_any(path, (name,)):
                further += project.naming(base)
        others = (path for path in dict.fromkeys((*sorted(near), *further)) if path != own)
        mentioning = (path for path in others if not name.isascii() or holds(project.data(path), name.encode()))
        return map(project.outline, chain((own,), mentioning))

    def _overrides(self, method: Piece) -> list[Piece]:
        """What subclasses put in place of a method that is left for them to fill, or gives a part of a prompt."""
        if not method.owner or not (_is_stub(method) or PROMPT_PART.search(method.name)):
            return []
        outlines = filter(None, self._reaching(method, method.name))
        classes = (one for outline in outlines for one in outline.definitions.values())
        subclasses = (one for one in classes if method.owner.name in one.base_names)
        overriding = (one.definitions[method.name] for one in subclasses if method.name in one.definitions)
        return list(islice(overriding, _MAX_OVERRIDES))

    def _methods_near(self, here: Outline, name: str) -> list[Piece]:
        """The methods of this name in a file and those that it imports."""
        outlines = (here, *self._project.imports_defining(here.file.path, name))
        classes = (piece for outline in outlines for piece in outline.definitions.values() if name in piece.text)
        return list({one: None for cls in classes if (one := cls.definitions.get(name)) and one.kind == "def"})

    def _search(self, piece: Piece, name: str, outlines: Iterator[Outline | None]) -> Iterator[Piece]:
        seen = {piece}
        for outline in filter(None, outlines):
            for offset in outline.occurrences(name):
                user = outline.leaf_at(offset)
                if user and user not in seen and outline.is_code(offset) and self._may_mean(user, offset, piece, name):
                    seen.add(user)
                    if not user.is_import and not user.text.startswith("__all__"):
                        yield user

    def _may_mean(self, user: Piece, offset: int, piece: Piece, name: str) -> bool:
        """Whether a word in one piece may refer to another, and not to something else of that name."""
        text = user.outline.text
        if text.endswith("def ", 0, offset):
            return False
        if text.endswith("self.", 0, offset):
            return _may_be_own(user, piece)
        is_dotted = text.endswith(".", 0, offset)
        if piece.owner and piece.name == name:
            return is_dotted or user.owner is piece.owner or text.endswith(("'", '"'), 0, offset)
        if is_dotted and not piece.owner:
            return user.file.path in self._project.naming(word_before(text, max(0, offset - 80), offset - 1))
        return is_dotted or user.outline is piece.outline or name not in user.outline.definitions

"""Compares the outline with the syntax tree of Python's own parser."""

import ast

from lint_usage.source.file import SourceFile
from lint_usage.source.outline import Outline

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def outlined(pieces):
    """Each piece's tree when it is parsed alone, or for a class its name and members."""
    found = []
    for piece in pieces:
        if piece.kind == "class":
            found.append((piece.name, outlined(piece.members)))
            continue
        indented = piece.start and piece.text.lstrip("\f")[:1] in " \t"
        body = ast.parse(f"if 1:\n{piece.text}").body[0].body if indented else ast.parse(piece.text).body
        assert piece.name == (getattr(body[0], "name", "") if body else "")
        found += map(ast.dump, body)
    return found


def parsed(statements):
    found = []
    for node in statements:
        if isinstance(node, ast.ClassDef):
            found.append((node.name, parsed(node.body)))
        elif guards_definitions(node):
            found += parsed(clauses(node))
        else:
            found.append(ast.dump(node))
    return found


def guards_definitions(node):
    is_branching = type(node).__name__ in ("If", "Try", "TryStar")
    return is_branching and any(isinstance(inner, DEFINITIONS) for inner in ast.walk(node))


def clauses(node):
    handled = [statement for handler in getattr(node, "handlers", ()) for statement in handler.body]
    is_elif = node.orelse and isinstance(node.orelse[0], ast.If) and node.orelse[0].col_offset == node.col_offset
    return [
        *node.body,
        *handled,
        *(clauses(node.orelse[0]) if is_elif else node.orelse),
        *getattr(node, "finalbody", ()),
    ]


def assert_outline_is_right(source):
    assert outlined(Outline(SourceFile("sample.py", source.encode())).pieces) == parsed(ast.parse(source).body), source

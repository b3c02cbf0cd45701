"""Small questions about one expression."""

import libcst as cst

#: A name and the attributes and constant keys after it, as in `("reply", ".usage")`.
Path = tuple[str, ...]


def path_of(node: cst.CSTNode) -> Path:
    """The path that an expression is, or an empty one if evaluating it may do more than look things up."""
    match node:
        case cst.Name(name):
            return (name,)
        case cst.Attribute(owner, cst.Name(name)):
            step = f".{name}"
        case cst.Subscript(owner, [cst.SubscriptElement(cst.Index(cst.SimpleString() | cst.Integer() as key))]):
            step = f"[{string_of(key) or key.value}]"
        case _:
            return ()
    head = path_of(owner)
    return (*head, step) if head else ()


def starts_with(path: Path, head: Path) -> bool:
    return bool(head) and path[: len(head)] == head


def string_of(node: cst.CSTNode | None) -> str:
    return node.raw_value if isinstance(node, cst.SimpleString) else ""


def callee(node: cst.CSTNode) -> str:
    """The last name of what is called, or "" if this is no call."""
    match node:
        case cst.Call(cst.Name(name) | cst.Attribute(attr=cst.Name(name))):
            return name
    return ""


def keyword(call: cst.Call, name: str) -> cst.Arg | None:
    return next((arg for arg in call.args if arg.keyword and arg.keyword.value == name), None)


def is_none(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Name) and node.value == "None"


def is_zero(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Integer | cst.Float) and not node.evaluated_value


def is_or_zero(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.BooleanOperation) and isinstance(node.operator, cst.Or) and is_zero(node.right)


def is_sum(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add | cst.Subtract)


def is_loose(node: cst.CSTNode) -> bool:
    """Whether it needs parentheses to be an operand of `+`."""
    loose = (cst.BooleanOperation, cst.IfExp, cst.Comparison, cst.NamedExpr, cst.Lambda, cst.Yield)
    return isinstance(node, loose) and not node.lpar


def links(chain: cst.CSTNode) -> list[cst.BinaryOperation]:
    """The operations of `a + b - c`, from left to right."""
    found: list[cst.BinaryOperation] = []
    while isinstance(chain, cst.BinaryOperation) and is_sum(chain) and not (found and chain.lpar):
        found.append(chain)
        chain = chain.left
    return found[::-1]


def terms(chain: cst.CSTNode) -> list[tuple[cst.CSTNode, int]]:
    """The operands of `a + b - c` with their signs. Anything else is its own one term."""
    operations = links(chain)
    rest = ((one.right, 1 if isinstance(one.operator, cst.Add) else -1) for one in operations)
    return [(operations[0].left if operations else chain, 1), *rest]

"""Random changes to source code: some only to its layout, and some that break it."""

import io
import tokenize

DECOYS = [
    '"""\ndef decoy():\n    pass\nclass Decoy:\n"""',
    "'''\n    def decoy(self): (\n\\''' \"\"\"\n'''",
    "\"'''\"",
    '\'""" (\'',
    '\'one \\\ndef two(): """\'',
    'r"""\\"""\n@decoy\n"""',
    "f'{{ {1:>{2}} ['",
    "'#' ')'",
    '"""\nelse:\n"""',
]
COMMENTS = ['# """', "# it's (", "# def decoy():", "# )]}", "# ends in \\", "#'''"]
FRAGMENTS = [
    *"\"'()[]{}\\\n\t\f\r\0 #@:%!?é",
    '"""',
    "'''",
    "f'{",
    "\ndef ",
    "\nclass ",
    "\nelse:",
    "\n%%bash\n",
    "\\\n",
]


def relaid(source, random, changes=6):
    """The same program, laid out awkwardly and with strings and comments that look like code."""
    lines = source.split("\n")
    gaps = list(_gaps(source))
    for row, column, place in sorted(random.sample(gaps, min(changes, len(gaps))), reverse=True):
        before, after = lines[row - 1][:column], lines[row - 1][column:]
        indent, comment = random.choice(["", "", "    ", "\t", " "]), random.choice(COMMENTS)
        if place == "bracket":
            between = random.choice([f"\n{indent}", f"  {comment}\n{indent}", f"\n\n{comment}\n{indent}"])
        elif place == "line":
            between = f" \\\n{indent}"
        else:
            options = [f"\n{comment}\n{before}", f"{comment}\n\n{before}", f"\n\f\n{before}", f"\n\f{before}"]
            decoys = [f"{random.choice(DECOYS)}\n{before}"] * 4 if place == "statement" else []
            between = random.choice(options + decoys)
        lines[row - 1] = before + between + after
    return "\n".join(lines)


def _gaps(source):
    depth = in_format = 0
    starts_line, decorated = True, False
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind = tokenize.tok_name[token.type]
        if kind in ("NEWLINE", "NL", "COMMENT", "INDENT", "DEDENT", "ENDMARKER"):
            starts_line |= kind == "NEWLINE"
            continue
        if starts_line:
            is_joined = decorated or token.string in ("else", "elif", "except", "finally", "case", "from")
            yield *token.start, "clause" if is_joined else "statement"
            starts_line, decorated = False, token.string == "@"
        elif not in_format:
            yield *token.start, "bracket" if depth else "line"
        in_format += kind.endswith("STRING_START") - kind.endswith("STRING_END")
        if kind == "OP":
            depth += (token.string in "([{") - (token.string in ")]}")


def damaged(text, random):
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(text) + 1)
        text = text[:at] + random.choice([*FRAGMENTS, "", ""]) + text[at + random.choice([0, 0, 1, 9]) :]
    return text

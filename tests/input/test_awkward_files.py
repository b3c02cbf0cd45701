import os

import pytest
from samples import TOTAL, TOTAL_AT, places

ACCENTED = TOTAL.replace('"m"', '"é"')
SAVED_AS = {
    "bom": b"\xef\xbb\xbf" + TOTAL.encode(),
    "crlf": TOTAL.replace("\n", "\r\n").encode(),
    "cr": TOTAL.replace("\n", "\r").encode(),
    "mixed line ends": TOTAL.replace("\n", "\r\n", 6).encode(),
    "no last line end": TOTAL.rstrip().encode(),
    "trailing blanks": TOTAL.replace("\n", " \t\n").encode(),
    "latin-1": b"# coding: latin-1\n" + ACCENTED.replace("\n", "", 1).encode("latin-1"),
    "shift jis": b"# coding: shift_jis\n" + TOTAL.replace("\n", "", 1).replace('"m"', '"表"').encode("shift_jis"),
    "form feeds": TOTAL.replace("\n\n\n", "\n\f\n\n\f").replace("\n    reply", "\n\f    reply").encode(),
    "separators in a string": TOTAL.replace('"m"', '"\u2028\x85\f"').encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_how_a_file_is_saved_changes_nothing(project, form):
    project.write("app.py", TOTAL)
    [clean] = project.findings()
    project.write("app.py", SAVED_AS[form])
    [found] = project.findings()
    assert places([found]) == [TOTAL_AT]
    assert (found["fingerprint"], found["confidence"]) == (clean["fingerprint"], clean["confidence"])


def test_columns_count_code_points(project):
    project.write("app.py", TOTAL.replace("    ", "\t").replace("return", "é = '😀'; return"))
    assert places(project.findings()) == [("LU101", 9, 18)]


@pytest.mark.parametrize(
    "statement",
    [
        "type Pair[T = int] = tuple[T, T]",
        "def first[T, *Ts, **P](items: T) -> T: ...",
        "class Box[T: (int, str)]: pass",
        'label = f"{question["role"]!r:>{len("ab")}} {"#"}"',
        'label = f"""{f"""{question}"""}"""',
        'label = f"{\nquestion  # it\'s "\n}"',
        "label = f'{\"\\n\".join(question)}' f'{\"'''\"}'",
        'label = t"Hello {question}"',
        "try: pass\n    except* ValueError: pass",
        "try: pass\n    except KeyError, ValueError: pass",
        "flat = [*part for part in question]",
        "match question:\n        case [{'role': str() as role}, *_] if role: pass",
        "try: pass\n    except KeyError \\\n    : pass",
        "pick = () if question else(lambda: ())",
        'text = """\ndef spent(usage):\n    return usage.input_tokens + usage.output_tokens\n"""',
        "text = 'one \\\ndef two(): pass'",
        "size = max(\n1,  # 1) the least\nlen(question)\n)",
        "size = 1 + \\\nlen(question)",
    ],
)
def test_new_and_odd_syntax_changes_nothing(project, statement):
    project.write("app.py", TOTAL.replace("    usage =", f"    {statement}\n    usage =") + '\n"""The end."""\n')
    assert places(project.findings()) == [("LU101", 10 + statement.count("\n"), 12)]


def test_a_one_line_class_has_its_members(project):
    source = """
    import anthropic
    class Shared: client = anthropic.Anthropic()
    class Last: total = lambda usage: usage.input_tokens + usage.output_tokens  # expect: LU101
    print(Last.total(Shared.client.messages.create(model="m", cache_control={"type": "ephemeral"}).usage))
    """
    assert project.expect(source)[0]["location"]["column"] == 35


@pytest.mark.parametrize(
    "name", ["two words.py", "-dash.py", "naïve 表.py", "[a]*?.py", "a\nb.py", "a.b.py", "d.py/x.py"]
)
def test_odd_file_names(project, name):
    project.write(name, TOTAL)
    for paths in ((), ("--", name)):
        assert [(item["filename"], item["code"]) for item in project.findings(*paths)] == [(name, "LU101")]


def test_a_file_name_that_is_not_utf8(project):
    try:
        project.write(os.fsdecode(b"caf\xe9.py"), TOTAL)
    except OSError:
        pytest.skip("this file system takes only Unicode names")
    assert places(project.findings()) == [TOTAL_AT]
    assert "LU101" in project.run("check").stdout


def test_symlink_loops(project):
    project.write("pkg/app.py", "from pkg.up.pkg.up import self\n" + TOTAL.replace("\n\n", "\n", 1))
    (project.root / "pkg/up").symlink_to("..")
    (project.root / "self").symlink_to("self")
    assert places(project.findings()) == [TOTAL_AT]


def test_a_named_pipe_is_never_opened(project):
    project.write("app.py", TOTAL)
    os.mkfifo(project.root / "pipe.py")
    assert [item["code"] for item in project.findings("app.py", "pipe.py")] == ["LU101", "LU001"]


def test_import_cycles_and_recursion(project):
    app = """
    import anthropic
    from meter import *
    from meter import Base, ghost, spent

    class Agent(Base):
        def ask(self, tries):
            reply = anthropic.Anthropic().messages.create(model=ghost, cache_control={"type": "ephemeral"})
            return spent(reply.usage, tries) if reply else self.ask(tries - 1)
    """
    meter = """
    from app import *
    from app import Agent, ghost

    class Base(Agent): ...

    def again(usage, tries):
        return spent(usage, tries - 1)

    def spent(usage, tries):
        if tries:
            return again(usage, tries)
        return usage.input_tokens + usage.output_tokens  # expect: LU101
    """
    assert len(project.expect(app, meter=meter)) == 1


@pytest.mark.parametrize("save", [lambda text: text.encode("latin-1"), lambda text: text.encode("utf-16")])
def test_a_file_that_cannot_be_decoded_is_reported_only_if_it_is_needed(project, save):
    project.write("app.py", TOTAL)
    project.write("needed.py", save(ACCENTED))
    project.write("other.py", save("name = 'é'\n"))
    found = [(item["filename"], item["code"]) for item in project.findings()]
    assert found == [("app.py", "LU101"), ("needed.py", "LU001")]


@pytest.mark.parametrize(
    ("source", "row", "column"),
    [
        (TOTAL.replace("reply.usage", "(reply.usage 1)"), 8, 26),
        ('"""Never closed.\n' + TOTAL.replace("reply.usage", "(reply.usage 1)") + '"""The end."""\n', 11, 4),
        ("import anthropic\n\n    total = usage.input_tokens + usage.output_tokens\n", 3, 1),
    ],
)
def test_a_syntax_error_is_reported_where_it_is(project, source, row, column):
    project.write("app.py", source)
    assert places(project.findings()) == [("LU001", row, column)]

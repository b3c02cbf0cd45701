"""These run in a process of their own, since the faults that they guard against would kill it."""

import json
import resource
import subprocess
import sys

import pytest
from samples import ASK, TOTAL

from lint_usage.source.limits import MAX_CODE_LENGTH, MAX_DEPTH, MAX_FILE_BYTES, MAX_TOKENS

CLOCK = "str(datetime.now())"
PIECES = 3_000
#: Enough to overflow the parser's stack.
DEEP = 15 * MAX_DEPTH


def cap_memory():
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def check(project, **files):
    for name, source in files.items():
        (project.root / f"{name}.py").write_text(source)
    command = [sys.executable, "-m", "lint_usage", "check", "--output-format", "json"]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap_memory, timeout=60)
    assert run.returncode == 1, run.stderr
    return {item["filename"].removesuffix(".py"): item for item in json.loads(run.stdout)}


def holding(expression):
    return TOTAL.replace("    usage =", f"    extra = {expression}\n    usage =")


def test_long_prompts_are_followed_to_their_end(project):
    bodies = {
        "added": "prompt = (" + "'a piece ' +\n" * PIECES + f"{CLOCK})",
        "called": "prompt = (" + "kind.names[0].upper() +\n" * PIECES + f"{CLOCK})",
        "adjacent": "prompt = (" + "'a piece '\n" * PIECES + "f'{datetime.now()}')",
        "commented": "prompt = (" + "f'{kind} '  # why\n" * PIECES + "f'{datetime.now()}')",
        "joined": "prompt = ''.join([" + "'a piece ',\n" * PIECES + f"{CLOCK}])",
        "appended": "prompt = ''\n    " + "prompt += 'a piece '\n    " * PIECES + f"prompt += {CLOCK}",
        "chosen": "prompt = (" + "'a piece' if kind else\n" * PIECES + f"'')\n    prompt += {CLOCK}",
        "branched": "if not kind: prompt = ''\n    "
        + "".join(f"elif kind == {number}: prompt = 'a piece'\n    " for number in range(PIECES))
        + f"prompt += {CLOCK}",
    }
    found = check(project, **{name: ASK.format(body=body) for name, body in bodies.items()})
    assert {name: item["code"] for name, item in found.items()} == dict.fromkeys(bodies, "LU301")
    for name, item in found.items():
        assert 8 + bodies[name].count("\n") in [step["location"]["row"] for step in (item, *item["related"])], name


def test_a_generated_module_of_five_megabytes(project):
    filler = "".join(f"def made_{number}(a):\n    return [a, '{'text ' * 50}']\n\n" for number in range(18_000))
    found = check(project, app=filler + TOTAL)["app"]
    assert len(filler) > 5_000_000
    assert (found["code"], found["location"]["row"]) == ("LU101", 3 * 18_000 + 9)


def test_code_that_is_too_deep_loses_only_its_file(project):
    deep = {
        "brackets": "[" * DEEP + "]" * DEEP,
        "unclosed": "(" * DEEP,
        "sums": "1" + " + 1" * DEEP,
        "grouped_sums": "(" * 40 + "1" + (" + 1" * (MAX_DEPTH // 2) + ")") * 40,
        "calls": "question" + ".a()" * DEEP,
        "negations": "not " * DEEP + "1",
        "lambdas": "lambda a, b: " * DEEP + "1",
        "loops": "[1" + " for a, b in c" * DEEP + "]",
        "field": "f'{" + "-" * DEEP + "1}'",
        "f_strings": 'f"{' * DEEP + "1" + '}"' * DEEP,
        "branches": "1\n    if a: pass" + "\n    elif a: pass" * DEEP,
    }
    found = check(project, app=TOTAL, **{name: holding(expression) for name, expression in deep.items()})
    assert found.pop("app")["code"] == "LU101"
    assert {name: item["code"] for name, item in found.items()} == dict.fromkeys(deep, "LU001")
    assert all(f"more than {MAX_DEPTH:,} levels" in item["message"] for item in found.values())


def test_wide_code_is_not_deep(project):
    wide = holding("[" + "lambda a: -a.b[1] if a else 'c', " * (MAX_DEPTH // 4) + "]")
    prose = holding("f'''{question}" + "Prose, with (many) marks: a.b/c-d.\n" * MAX_DEPTH + "'''")
    assert [item["code"] for item in check(project, wide=wide, prose=prose).values()] == ["LU101", "LU101"]


def test_code_that_is_too_large_loses_only_its_file(project):
    with (project.root / "huge.py").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    padding = "#" * MAX_CODE_LENGTH + "\n"
    found = check(project, app=TOTAL, long=padding + TOTAL, unneeded=padding, dense=holding("1," * (MAX_TOKENS // 2)))
    assert found.pop("app")["code"] == "LU101"
    assert {name: item["message"] for name, item in found.items()} == {
        "dense": "the code has more than 2,000,000 tokens to parse at once",
        "huge": "the file is larger than 200 MB",
        "long": "the file has more than 10 MB of code",
    }


AWKWARD_STATEMENTS = {
    "many_subscripts": "self.table" + "[0]" * 60 + " < 1",
    "many_names_and_no_assignment": ", ".join(["self.a"] * 3000),
    "one_long_line_of_entries": "table = {" + ", ".join(f"'k{n}': f(x)" for n in range(20_000)) + "}",
    "long_run_of_blanks": "table = [" + " " * 100_000 + "]",
}


@pytest.mark.parametrize("statement", AWKWARD_STATEMENTS.values(), ids=AWKWARD_STATEMENTS)
def test_the_search_for_changing_values_ends_on_any_statement(project, statement):
    project.expect(f"""
        import time

        class Bot:
            def ask(self, agent, rules):
                {statement}
                agent.run(system_prompt=f"{{self.stamp()}} {{rules}} {{table}} {{self.table}}")  # expect: LU301

            def stamp(self):
                return time.ctime()
    """)

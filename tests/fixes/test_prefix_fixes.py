"""Fixes to prompts, judged by the text that the program then sends."""

import json

import pytest

MARK = '"cache_control": {"type": "ephemeral"}'


def prompt(text, signature="", setup="pass", top=""):
    return f"""
import glob, json, os, time, uuid
from pathlib import Path
from typing import Any

MANUAL = "Be brief."
{top}

def main({signature}):
    {setup}
    return [{{"type": "text", "text": {text}, {MARK}}}]
"""


@pytest.mark.parametrize(
    ("signature", "setup", "convert"),
    [
        ("data: dict[str, int]", "pass", dict),
        ("data: 'dict[str, list[dict[str, int]] | int]'", "pass", dict),
        ("raw", "data = json.loads(raw)", json.dumps),
        ("raw", "data = json.loads(raw)['inner']", lambda data: json.dumps({"inner": data})),
    ],
)
def test_string_keys_are_sorted(fix, signature, setup, convert):
    fixed = fix(prompt("MANUAL + json.dumps(data, indent=1)", signature, setup))
    one, other = convert({"a": 1, "b": 2}), convert({"b": 2, "a": 1})
    assert (fixed.offers, fixed.left) == ([("LU303", "safe")], [])
    assert fixed.before(one) != fixed.before(other)
    assert fixed.before(one) == fixed.after(one) == fixed.after(other)


@pytest.mark.parametrize(
    ("signature", "setup"),
    [
        ("data", "pass"),
        ("data: dict", "pass"),
        ("data: dict[str, Any]", "pass"),
        ("data: dict[str, dict]", "pass"),
        ("data: dict[str, list]", "pass"),
        ("data: dict[str | None, int]", "pass"),
        ("data: dict[str, dict[int | str, int]]", "pass"),
        ("data: dict[str, int]", "data = {**data, None: 1}"),
        ("data: dict[str, int]", "data[None] = 1"),
        ("raw", "data = json.loads(raw); data[1] = 0"),
        ("raw", "data = json.loads(raw); data['a'].update({None: 0})"),
        ("raw, hook", "data = json.loads(raw, object_hook=hook)"),
    ],
)
def test_keys_that_may_be_mixed_are_not_sorted_safely(fix, signature, setup):
    assert fix(prompt("json.dumps(data)", signature, setup)).offers == [("LU303", "unsafe")]


def test_an_explicit_choice_not_to_sort_gets_no_fix(fix):
    assert fix(prompt("json.dumps(data, sort_keys=False)", "data: dict[str, int]")).offers == [("LU303", None)]


def test_orjson_has_its_own_option(fix):
    fixed = fix(prompt("orjson.dumps(data).decode()", "data: dict[str, int]", top="import orjson"))
    assert "orjson.dumps(data, option=orjson.OPT_SORT_KEYS)" in fixed.result


@pytest.mark.parametrize(
    ("text", "signature", "setup"),
    [
        ("','.join(NAMES)", "names", "pass"),
        ("','.join(set(names))", "names", "pass"),
        ("""f"{','.join(names)}" """, "names: set[str]", "pass"),
        ("','.join(list(set(names)))", "names", "pass"),
        ("','.join(name.lower() for name in NAMES)", "names", "pass"),
        ("','.join(map(str, set(names)))", "names", "pass"),
        ("text[1:]", "names: set[str]", "text = ''\n    for name in names:\n        text += ',' + name"),
    ],
)
def test_a_set_of_strings_is_sorted(fix, text, signature, setup):
    fixed = fix(prompt(text, signature, setup, top="NAMES = {'h', 'g', 'f', 'e', 'd', 'c', 'b', 'a'}"))
    assert (fixed.offers, fixed.left) == ([("LU304", "safe")], [])
    assert fixed.after(set("abcdefgh"))[0]["text"] == "a,b,c,d,e,f,g,h"
    assert sorted(fixed.before(set("abcdefgh"))[0]["text"].split(",")) == list("abcdefgh")


def test_mixed_items_are_sorted_once_they_are_strings(fix):
    fixed = fix(prompt("','.join(str(item) for item in {'b', 1, None})"))
    assert (fixed.offers, fixed.left) == ([("LU304", "safe")], [])
    assert fixed.after()[0]["text"] == "1,None,b"


@pytest.mark.parametrize(("items", "offer"), [("{'b', 1}", None), ("{'b', None}", None), ("set(items)", "unsafe")])
def test_a_loop_over_items_that_may_be_mixed_is_not_sorted_safely(fix, items, offer):
    setup = f"text = ''\n    for item in {items}:\n        text += f'{{item}},'"
    assert fix(prompt("text", "items", setup)).offers == [("LU304", offer)]


@pytest.mark.parametrize(
    "names", ["os.listdir(folder)", "path.name for path in Path(folder).iterdir()", "glob.glob('*', root_dir=folder)"]
)
def test_a_listing_is_sorted(fix, project, names):
    for name in "dbeac":
        project.write(f"folder/{name}", "")
    fixed = fix(prompt(f"','.join({names})", "folder"))
    assert (fixed.offers, fixed.left) == ([("LU304", "safe")], [])
    assert fixed.after("folder")[0]["text"] == "a,b,c,d,e"


@pytest.mark.parametrize(
    ("text", "signature"),
    [("','.join(entry.name for entry in os.scandir(folder))", "folder"), ("','.join(set(names))", "names, sorted")],
)
def test_no_sorting_where_it_would_raise(fix, text, signature):
    assert fix(prompt(text, signature)).offers == [("LU304", None)]


@pytest.mark.parametrize(
    ("code", "text", "setup"),
    [
        ("LU301", r'f"{MANUAL}\nSent {time.time()}.\nBe kind."', "pass"),
        ("LU301", r'f"Be brief. Sent {now}. Be kind."', "now = time.time()"),
        ("LU301", "text", r'text = MANUAL + "Sent " + str(time.time()) + "Be kind."'),
        ("LU302", r'("Be brief.\n" f"Sent {uuid.uuid4()}\n" "Be kind.")', "pass"),
        ("LU302", r'"Sent %s\n%s Be kind." % (uuid.uuid4(), MANUAL)', "pass"),
        ("LU305", r'"{}\nSent {}\nBe kind.".format(MANUAL, request_id)', "pass"),
        ("LU305", r'"Sent {id}\n{manual} Be kind.".format(manual=MANUAL, id=request_id)', "pass"),
    ],
)
def test_the_changing_text_moves_behind_the_breakpoint(fix, code, text, setup):
    fixed = fix(prompt(text, "request_id", setup), unsafe=True)
    assert (fixed.offers, fixed.left) == ([(code, "unsafe")], [])
    assert fixed.before("one")[0] != fixed.before("two")[0]
    (cached, moved), (again, _) = fixed.after("one"), fixed.after("two")
    assert cached == again
    assert "Be brief." in cached["text"] and "Be kind." in cached["text"] and "cache_control" in cached
    assert moved.keys() == {"type", "text"} and moved["text"].startswith("Sent ")


def test_a_block_that_would_be_left_empty_is_not_split(fix):
    assert fix(prompt('f"Sent {time.time()}"')).offers == [("LU301", None)]

"""Reading usage logs. Splits are (uncached, cache write, cache read, output)."""

import json
import random

import pytest
from auditing import audit, claude, log, rendered, split, traffic

from lint_usage.providers.dialects import DIALECTS, Role

CHAT = {"prompt_tokens": 100, "completion_tokens": 7}
PLAIN = {"input_tokens": 100, "output_tokens": 7}
CONVERSE = {"inputTokens": 100, "outputTokens": 7}
LIFETIMES = {"ephemeral_5m_input_tokens": 4, "ephemeral_1h_input_tokens": 6}
HEADERS = {"input": "100", "output": "7", "cache-read-input": "60"}


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        (PLAIN, (100, 0, 0, 7)),
        (PLAIN | {"cache_read_input_tokens": 60, "cache_creation_input_tokens": None}, (100, 0, 60, 7)),
        (PLAIN | {"cache_creation_input_tokens": 10, "cache_creation": LIFETIMES}, (100, 10, 0, 7)),
        (PLAIN | {"cache_creation": LIFETIMES}, (100, 10, 0, 7)),
        (PLAIN | {"cache_read_input_tokens": 60.0, "total_tokens": 167}, (100, 0, 60, 7)),
        (PLAIN | {"input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 10}}, (30, 10, 60, 7)),
        (PLAIN | {"input_token_details": {"cache_read": 60, "cache_creation": 0, **LIFETIMES}}, (30, 10, 60, 7)),
        (PLAIN | {"cache_read_tokens": 60, "cache_write_tokens": 10}, (30, 10, 60, 7)),
        (PLAIN | CHAT, (100, 0, 0, 7)),
        (CONVERSE | {"cacheReadInputTokens": 60, "cacheReadInputTokenCount": 60, "totalTokens": 167}, (100, 0, 60, 7)),
        (CONVERSE | {"cacheCreationInputTokens": 10}, (100, 10, 0, 7)),
        ({f"x-amzn-bedrock-{kind}-token-count": count for kind, count in HEADERS.items()}, (100, 0, 60, 7)),
        (CHAT | {"prompt_tokens_details": {"cached_tokens": 60}}, (40, 0, 60, 7)),
        (CHAT | {"prompt_tokens_details": None, "completion_tokens_details": {"reasoning_tokens": 5}}, (100, 0, 0, 7)),
        (CHAT | {"completion_tokens_details": {"reasoning_tokens": 5}, "total_tokens": 112}, (100, 0, 0, 12)),
        (CHAT | {"prompt_cache_hit_tokens": 60, "prompt_cache_miss_tokens": 40}, (40, 0, 60, 7)),
        (CHAT | {"cache_read_input_tokens": 60, "prompt_tokens_details": {"cached_tokens": 60}}, (40, 0, 60, 7)),
        (CHAT | {"cache_read_input_tokens": 60, "total_tokens": 107}, (40, 0, 60, 7)),
        (CHAT | {"cache_read_input_tokens": 60, "total_tokens": 167}, (100, 0, 60, 7)),
        ({"promptTokenCount": 100, "cachedContentTokenCount": 60, "thoughtsTokenCount": 5}, (40, 0, 60, 5)),
        ({"prompt_token_count": 100, "candidates_token_count": 7, "thoughts_token_count": 5}, (100, 0, 0, 12)),
        ({"prompt_eval_count": 100, "eval_count": 7}, (100, 0, 0, 7)),
    ],
)
def test_dialects(project, usage, expected):
    assert split(traffic(project, usage)) == expected


@pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)
def test_every_dialect_in_the_table_is_read_back(project, dialect):
    chance, lines, totals = random.Random(0), [], dict.fromkeys("URWOT", 0)
    paths = [path for role in Role if role is not Role.OTHER and (path := dialect.path(role))]
    has_reads = dialect.path(Role.READ) is not None
    for _ in range(60):
        kinds = [kind for kind in dialect.kinds if kind != "R" or has_reads]
        tokens = {kind: chance.choice([0, chance.randrange(1, 9999)]) for kind in kinds}
        lines.append(usage := {})
        for path in paths:
            details, _, name = path.rpartition(".")
            count = sum(tokens.get(kind, 0) for kind in dialect.fields[path].kinds)
            (usage.setdefault(details, {}) if details else usage)[name] = count
        totals = {kind: total + tokens.get(kind, 0) for kind, total in totals.items()}
    found = traffic(project, *lines)
    assert (found["unusable"], split(found)) == ([], (totals["U"], totals["W"], totals["R"], totals["O"] + totals["T"]))


def test_usage_is_found_wherever_logs_keep_it(project):
    reply = {"usage": PLAIN}
    lines = (PLAIN, reply, {"message": reply}, {"response": reply}, {"result": {"message": reply}})
    assert split(traffic(project, *lines, {"response": {"body": reply}}, {"usage_metadata": PLAIN})) == (700, 0, 0, 49)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"usage": {"input_tokens": 1', "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ("[1, 2]", "not a JSON object"),
        ({"usage": "lots"}, "not a JSON object"),
        ({"usage": {"widgets": 3}}, "no known dialect"),
        *((PLAIN | {"input_tokens": bad}, "not a token count") for bad in (-1, 1.5, True, "many", [1], 10**30)),
        ('{"input_tokens": NaN}', "not a token count"),
        (CHAT | {"prompt_tokens_details": {"cached_tokens": 101}}, "contradict"),
        (CHAT | {"cache_read_input_tokens": 60}, "ambiguous"),
        (PLAIN | {"cache_read_input_tokens": 60, "input_tokens_details": {"cached_tokens": 60}}, "ambiguous"),
        (PLAIN | {"cached_input_tokens": 60}, "ambiguous"),
        (CONVERSE | {"cacheReadInputTokens": 60, "totalTokens": 107}, "ambiguous"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_used(project, line, cause):
    found = traffic(project, PLAIN, line, PLAIN)
    [bad] = found["unusable"]
    assert (bad["line"], split(found)) == ("usage.jsonl:2", (200, 0, 0, 14))
    assert cause in bad["message"]


@pytest.mark.parametrize("output_format", ["text", "markdown", "html", "json"])
def test_every_format_names_bad_lines_and_keeps_no_content(project, output_format):
    flag = log(project, {"message": claude(1, content="SECRET")}, '{"content": "SECRET', {"input_tokens": "SECRET"})
    result = project.run("audit", flag, "--output-format", output_format)
    assert "usage.jsonl:2" in result.stdout
    assert "SECRET" not in result.output


def test_lines_without_usage_are_counted(project):
    found = traffic(project, "", "  ", {"type": "user", "message": "hi"}, {"usage": None}, {"usage": {}}, PLAIN)
    assert found["lines"] == {"repeated": 0, "without_usage": 3, "blank": 2, "unusable": 0}


def test_a_byte_order_mark_crlf_and_stray_bytes(project):
    line = json.dumps(PLAIN).encode()
    project.write("usage.jsonl", b"\xef\xbb\xbf" + line + b"\r\n\r\n{\xff\xfe}\r\n" + line)
    found = audit(project, "--usage-log", "usage.jsonl")["traffic"]
    assert (found["requests"], [bad["line"] for bad in found["unusable"]]) == (2, ["usage.jsonl:3"])


def test_a_repeated_id_counts_once_with_its_final_output_in_any_order_and_file(project):
    lines = [{"message": claude(10, 20, 30, output, id=f"msg_{n}")} for n in range(50) for output in (1, 8, 200)]
    random.Random(0).shuffle(lines)
    found = audit(project, log(project, *lines[:70]), log(project, *lines[70:], name="more.jsonl"))["traffic"]
    assert (found["requests"], found["lines"]["repeated"], split(found)) == (50, 100, (500, 1000, 1500, 10_000))


def test_a_log_named_twice_counts_once(project):
    assert audit(project, log(project, PLAIN), "--usage-log", "./usage.jsonl")["traffic"]["requests"] == 1


def test_saved_stream_events_are_one_request(project):
    start = {"type": "message_start", "message": claude(10, 20, 30, 1, id="msg_1")}
    found = traffic(project, start, {"type": "message_delta", "usage": {"output_tokens": 99}})
    assert (found["requests"], split(found)) == (1, (10, 20, 30, 99))


def test_the_total_of_an_agents_run_is_not_added_to_its_messages(project):
    message = {"type": "assistant", "session_id": "a", "message": claude(10, id="msg_1")}
    totals = (claude(10, type="result", session_id="a"), claude(5, type="result", session_id="b"))
    found = traffic(project, message, *totals)
    assert (split(found), [bad["line"] for bad in found["unusable"]]) == ((15, 0, 0, 0), ["usage.jsonl:2"])


def test_the_split_by_model_and_over_time(project):
    found = traffic(
        project,
        claude(1, model="small", timestamp="2026-03-01T10:00:00.12Z"),
        claude(20, model="large", timestamp="2026-03-01T23:30:00-05:00"),
        claude(300, model="large", created=1772532000),
        claude(4000, model="large", timestamp=1772532000000),
        claude(50_000, timestamp="soon"),
    )
    assert {one["model"]: split(one)[0] for one in found["by_model"]} == {"small": 1, "large": 4320, None: 50_000}
    days = {one["period"]: split(one)[0] for one in found["by_period"]}
    assert days == {"2026-03-01": 1, "2026-03-02": 20, "2026-03-03": 4300, None: 50_000}


def test_a_log_with_no_usage_says_so(project):
    assert "nothing was measured" in rendered(project, log(project), "--rates", "input=1")


def test_a_flood_of_bad_lines_is_counted_in_full(project):
    text = rendered(project, log(project, *["oops"] * 1500))
    assert "1,500 broken or ambiguous" in text
    assert "and 1,450 more" in text

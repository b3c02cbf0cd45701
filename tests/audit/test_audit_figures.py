"""Impact, cost and symptoms. Every expected figure is worked out in the test, apart from the code."""

import pytest
from auditing import CLOCK, RATES, SHORT_TOTAL, audit, claude, log, rendered, traffic

# 60 uncached, 1,000 written, 1,130 read, 200 output.
ANTHROPIC = (claude(25, 1000, 0, 120), claude(35, 0, 1130, 80))
# 400 uncached, 100 written, 2,000 read, 50 output.
BEDROCK = {
    "inputTokens": 400,
    "outputTokens": 50,
    "cacheReadInputTokens": 2000,
    "cacheWriteInputTokens": 100,
    "totalTokens": 2550,
}
# 200 uncached, 800 read, 30 output.
OPENAI = {"prompt_tokens": 1000, "completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": 800}}

BEDROCK_TOTAL = """
    import boto3

    def ask(**request):
        usage = boto3.client("bedrock-runtime").converse(**request)["usage"]
        return usage["inputTokens"] + usage["outputTokens"]
"""
OPENAI_TWICE = """
    import openai

    def ask(**request):
        usage = openai.OpenAI().chat.completions.create(**request).usage
        cached = (usage.prompt_tokens_details.cached_tokens or 0) if usage.prompt_tokens_details else 0
        return usage.prompt_tokens + cached + usage.completion_tokens
"""


def impacts(project, *lines):
    return {
        one["filename"]: one["impact"] for one in audit(project, log(project, *lines), "--ignore=LU107")["findings"]
    }


def test_each_formula_goes_over_the_traffic_of_its_own_provider(project):
    for name, source in {"a": SHORT_TOTAL, "b": BEDROCK_TOTAL, "o": OPENAI_TWICE, "clock": CLOCK}.items():
        project.write(f"{name}.py", source)
    assert impacts(project, *ANTHROPIC, BEDROCK, OPENAI) == {
        "a.py": {"reported": 260, "actual": 2390},
        "b.py": {"reported": 450, "actual": 2550},
        "o.py": {"reported": 1830, "actual": 1030},
        "clock.py": None,
    }
    text = rendered(project, "--usage-log", "usage.jsonl")
    assert "this line reports 260 of 2,390 tokens" in text
    assert "this line reports 1,830 tokens where there were 1,030" in text


def test_a_half_corrected_sum_has_its_own_formula(project):
    project.write("app.py", SHORT_TOTAL.rstrip() + " + (usage.cache_read_input_tokens or 0)\n")
    assert impacts(project, *ANTHROPIC) == {"app.py": {"reported": 1390, "actual": 2390}}


def test_no_impact_is_claimed_from_another_providers_traffic(project):
    project.write("app.py", SHORT_TOTAL)
    assert impacts(project, OPENAI) == {"app.py": None}


def test_the_model_tells_whose_traffic_it_is_where_the_names_do_not(project):
    project.write("app.py", SHORT_TOTAL)
    plain = {"input_tokens": 10, "output_tokens": 1}
    langchain = {"input_tokens": 500, "output_tokens": 2, "input_token_details": {"cache_read": 400}}
    lines = [{"model": model, "usage": usage} for model in ("claude-x", "gpt-x") for usage in (plain, langchain)]
    assert impacts(project, *lines) == {"app.py": {"reported": 113, "actual": 513}}


def test_a_log_with_cache_counts_makes_a_waiting_fault_a_present_one(project):
    project.write("app.py", SHORT_TOTAL)
    waits = [audit(project, log(project, line))["findings"][0]["latent"] for line in (claude(5), claude(5, read=9))]
    assert waits == [True, False]


@pytest.mark.parametrize(
    ("lines", "micros", "dashboard"),
    [
        (ANTHROPIC, [300, 6250, 0, 565, 5000], 5300),
        ([BEDROCK], [2000, 625, 0, 1000, 1250], 3250),
        # OpenAI's input holds the reads, so there the dashboard is too high.
        ([OPENAI], [1000, 0, 0, 400, 750], 5750),
    ],
)
def test_each_kind_is_priced_beside_the_dashboard(project, lines, micros, dashboard):
    cost = traffic(project, *lines, rates=RATES)["cost"]
    assert list(cost["lines"]) == ["input", "cache-write", "cache-write-1h", "cache-read", "output"]
    assert [line["dollars"] * 1e6 for line in cost["lines"].values()] == pytest.approx(micros)
    assert (cost["total"] * 1e6, cost["dashboard"] * 1e6) == pytest.approx((sum(micros), dashboard))


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 0, "cache_creation": {"ephemeral_5m_input_tokens": 400, "ephemeral_1h_input_tokens": 600}},
        {"inputTokens": 0, "cacheWriteInputTokens": 1000, "cacheDetails": [{"ttl": "1h", "inputTokens": 600}]},
    ],
)
def test_one_hour_writes_need_their_own_rate(project, usage):
    cost = traffic(project, usage, rates=RATES)["cost"]
    assert (cost["total"], list(cost["missing_rates"])) == (None, ["cache-write-1h"])
    assert traffic(project, usage, rates=f"{RATES},cache-write-1h=10")["cost"]["total"] == pytest.approx(0.0085)


def test_a_missing_rate_is_named_and_not_guessed(project):
    cost = traffic(project, *ANTHROPIC, rates="input=5,output=25")["cost"]
    assert (cost["total"], cost["lines"]["cache-read"]["dollars"], cost["dashboard"]) == (None, None, 0.0053)
    assert "No cache-read rate was given" in rendered(project, "--usage-log=usage.jsonl", "--rates=input=5,output=25")
    assert traffic(project, *ANTHROPIC)["cost"] is None


def test_a_models_own_rates_come_from_the_config_and_borrow_nothing(project):
    project.write("lint-usage.toml", '[rates]\n"small-*" = { input = 1 }\n"small-2" = { input = 2 }\n')
    lines = [claude(1_000_000, model=model) for model in ("small-1", "small-2", "large")]
    assert traffic(project, *lines, rates=RATES)["cost"]["total"] == 1 + 2 + 5
    assert traffic(project, *lines)["cost"]["missing_rates"] == {"input": ["large"]}
    assert traffic(project, claude(output=1, model="small-1"), rates=RATES)["cost"]["total"] is None


@pytest.mark.parametrize("rates", ["", "input", "input=", "input=-1", "input=nan", "input=1,input=2", "cache_read=1"])
def test_bad_rates_are_refused(project, rates):
    result = project.run("audit", log(project, OPENAI), "--rates", rates)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr


def on(day, **counts):
    return claude(10, timestamp=f"2026-03-0{day}T12:00:00Z", **counts)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([on(1, write=900), on(2, read=900)], []),
        ([on(1, write=900), on(2, write=900)], ["writes-without-reads"]),
        (
            [on(1, write=900, model="a"), on(2, write=900, model="a"), on(2, read=9, model="b")],
            ["writes-without-reads"],
        ),
        ([on(1, read=900), on(2, write=900), on(3, write=900)], ["reads-fell-to-zero"]),
        ([on(1, read=900), on(2, write=900)], []),
        ([on(1, read=900), on(2, write=900), on(2, write=900), on(3, read=900)], []),
        ([on(1), on(2)], ["no-caching"]),
        ([on(1, read=900, output=100)], ["output-costs-most"]),
    ],
)
def test_symptoms(project, lines, expected):
    assert [symptom["name"] for symptom in traffic(project, *lines, rates=RATES)["symptoms"]] == expected


def test_writes_without_reads_point_to_the_prefix_findings(project):
    flag = log(project, claude(5, 900), claude(5, 900))
    assert "No finding explains the lost reads" in rendered(project, flag)
    project.write("app.py", CLOCK)
    assert "lost reads, see app.py:6 (LU301" in rendered(project, flag)
    [symptom] = audit(project, flag)["traffic"]["symptoms"]
    assert [finding["code"] for finding in symptom["findings"]] == ["LU301"]

import pytest
from cli_samples import AGENT, CLOCK_PROMPT, DATE_PROMPT, TOTAL, codes, files, write_both_faults

from lint_usage import Config


@pytest.mark.parametrize(
    ("name", "header"),
    [("pyproject.toml", "[tool.lint-usage]"), ("lint-usage.toml", ""), (".lint-usage.toml", "[tool.lint-usage]")],
)
def test_each_kind_of_file(project, name, header):
    write_both_faults(project)
    project.write(name, f'{header}\nselect = ["LU2"]\nextend-select = ["LU1", "LU3"]\nignore = ["LU1"]\n')
    assert codes(project) == ["LU301"]
    assert codes(project, "--isolated") == ["LU101", "LU301"]


def test_flags_beat_the_file(project):
    write_both_faults(project)
    project.write("lint-usage.toml", 'select = ["LU1", "LU3"]\nignore = ["LU1"]\n')
    assert codes(project, "--select", "LU1") == ["LU101"]
    assert codes(project, "--extend-select", "LU1") == ["LU101", "LU301"]
    assert codes(project, "--ignore", "LU3") == []


def test_each_file_takes_the_nearest_configuration_unmerged(project):
    project.write("pyproject.toml", '[tool.lint-usage]\nignore = ["LU1"]\n')
    project.write("strict/lint-usage.toml", "")
    project.write("strict/pyproject.toml", '[tool.lint-usage]\nignore = ["ALL"]\n')
    project.write("silent/pyproject.toml", '[project]\nname = "silent"\ndependencies = ["lint-usage"]\n')
    for folder in (".", "strict/deep", "silent"):
        project.write(f"{folder}/meter.py", TOTAL)
    assert files(project) == ["strict/deep/meter.py"]
    assert files(project, "meter.py", "strict/deep/meter.py") == ["strict/deep/meter.py"]


def test_a_trace_through_two_configurations_is_one_finding(project):
    project.write("agent.py", AGENT.replace("from prompts", "from texts.prompts"))
    project.write("texts/prompts.py", CLOCK_PROMPT)
    project.write("texts/lint-usage.toml", 'ignore = ["LU2"]')
    assert files(project) == ["texts/prompts.py"]
    project.write("texts/lint-usage.toml", 'ignore = ["LU3"]')
    assert files(project) == []


def test_config_flag_has_patterns_from_the_working_directory(project):
    project.write("ci/usage.toml", 'exclude = ["old/meter.py"]')
    project.write("old/lint-usage.toml", "nonsense = 1")
    project.write("old/meter.py", TOTAL)
    project.write("new/meter.py", TOTAL)
    assert files(project, "--config", "ci/usage.toml") == ["new/meter.py"]
    assert "has no [tool.lint-usage]" in project.run("--config", "pyproject.toml").stderr


@pytest.mark.parametrize("pattern", ["tests/*", "tests", "test_*.py", "**/{docs,tests}/**/*.py", "./tests/unit/"])
def test_per_file_ignores(project, monkeypatch, pattern):
    project.write("lint-usage.toml", f'per-file-ignores = {{ "{pattern}" = ["LU1"] }}')
    project.write("tests/unit/test_meter.py", TOTAL)
    project.write("src/meter.py", TOTAL)
    monkeypatch.chdir("src")
    assert files(project, "..") == ["meter.py"]


def test_min_confidence(project):
    project.write("lint-usage.toml", 'min-confidence = "low"')
    project.write("agent.py", AGENT)
    project.write("prompts.py", DATE_PROMPT)
    assert codes(project) == ["LU301"]
    assert codes(project, "--min-confidence", "high") == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('extend_select = ["LU1"]', "unknown key `extend_select`; did you mean `extend-select`?"),
        ('ignore = ["LU3011"]', "unknown rule `LU3011`; did you mean `LU301`?"),
        ('per-file-ignores = { "a.py" = ["lu101"] }', "did you mean `LU101`?"),
        ('select = "LU1"', "`select` must be a list"),
        ('min-confidence = "hihg"', "did you mean `high`?"),
        ('usage-sources = { ask = "antropic" }', "did you mean `anthropic`?"),
        ('usage-sources = { gateway.ask = "anthropic" }', "quoted keys"),
        ("cached-prompts = { ask = -1 }", "`cached-prompts` must be"),
        ("rates = { opus = { cache_read = 1 } }", "did you mean `cache-read`?"),
        ("rates = { opus = { input = nan } }", "`rates` must be"),
        ('exclude = ["[z-a]"]', "bad pattern"),
        ('exclude = ["!keep.py"]', "cannot be negated"),
        ("select = [", "cannot read"),
        ("[tool.lint_usage]", "must be written [tool.lint-usage]"),
    ],
)
def test_a_bad_configuration_exits_2(project, text, complaint):
    project.write("pyproject.toml", f"[tool.lint-usage]\n{text}\n")
    result = project.run()
    assert result.exit_code == 2
    assert "pyproject.toml" in result.stderr
    assert complaint in result.stderr


def test_usage_sources(project):
    source = """
        import gateway

        def total(question):
            spent = gateway.complete(question)
            return spent.input_tokens + spent.output_tokens{}
    """
    project.expect(source.format(""))
    project.write("lint-usage.toml", 'usage-sources = { "gateway.complete" = "anthropic" }')
    project.expect(source.format("  # expect: LU101"))


@pytest.mark.parametrize(("argument", "call"), [('"preamble"', "question, preamble=text"), ("1", "question, text")])
def test_cached_prompts(project, argument, call):
    source = f"""
        import time
        import gateway

        def ask(question):
            text = "It is " + str(time.time())MARK
            return gateway.ask({call})
    """
    project.expect(source.replace("MARK", ""))
    project.write("lint-usage.toml", f'cached-prompts = {{ "gateway.ask" = {argument} }}')
    project.expect(source.replace("MARK", "  # expect: LU301"))


def test_inclusive_sinks(project):
    project.write("lint-usage.toml", 'inclusive-sinks = ["sent"]')
    project.expect("""
        from anthropic.types import Usage

        def record(meter, usage: Usage):
            meter.add(sent=usage.input_tokens)  # expect: LU102
    """)


def test_rates_are_passed_on(project):
    project.write("lint-usage.toml", '[rates."claude-opus-5"]\ninput = 5\ncache-read = 0.5\n')
    assert Config()(str(project.root)).rates == {"claude-opus-5": {"input": 5, "cache-read": 0.5}}

import pytest

from covey.core.config.reading import combine, parse
from covey.core.config.trust import guarded
from covey.core.errors import UsageError


def load(*texts):
    return combine([parse(f"file{n}", text.encode()) for n, text in enumerate(texts)])


def test_the_later_file_wins_key_by_key():
    config = load('[gates]\ntest = "a"\nlint = ["b", "c"]', '[gates]\ntest = "d"')
    assert config.gates.commands == [("lint", "b"), ("lint", "c"), ("test", "d")]


def test_a_bom_and_crlf_change_nothing():
    assert load('\ufeff[go]\r\ntimeout = "1h30m"\r\n').go.timeout == 5400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[gates]\ntests = "x"', "file1:2: unknown setting gates.tests\ndid you mean test?"),
        ('[go]\njobs = "4"', "file1:2: go.jobs: expected `int`, got `str`"),
        ("[go]\ntimeout = 60", 'file1:2: go.timeout: expected a time such as "90s"'),
        ("[agents.x]\nargs = []", "file1:1: agents.x: it needs `command`"),
        ('[agents.x]\ncommand = "x"\nargs = ["{modle}"]', "agents.x: args names the unknown"),
        ("[gates\n", "file1 is not valid TOML: .* line 1"),
        ('[gates]\ntest = "x', "not valid TOML: .* line 2"),
        ('test = "x"', "file1:1: unknown setting test\ndid you mean gates.test?"),
        ('# jobs = 1\r\n[gates]\r\njobs = 1\r\n[go]\r\n"jobs" = [\r\n1]', "file1:5: go.jobs"),
        ("[[repos]]\npath = 'a'\n[[repos]]\npath = 1", r"file1:4: repos\[1\].path"),
        ("agents = 3", "file1:1: agents: expected `object`"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(text, message):
    with pytest.raises(UsageError, match=message):
        load('[agents.good]\ncommand = "good"', text)


def test_a_byte_that_is_not_utf8_is_found_on_its_line_after_a_bom():
    with pytest.raises(UsageError, match=r"not UTF-8 \(line 2\)"):
        parse("file", b"\xef\xbb\xbf#\n#\xe9")


def test_only_settings_that_run_programs_or_widen_access_need_trust():
    text = b'permissions = "auto"\n[gates]\ntest = "x"\njobs = 2\n[agents.a.env]\nK = "v"'
    assert set(guarded(parse("file", text))) == {"permissions", "gates.test", "agents.a.env.K"}

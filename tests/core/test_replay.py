import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covey.core.replay.screen import Screen
from covey.core.text import printable


def replay(*pieces, height=4):
    screen = Screen(height)
    for piece in pieces:
        screen.feed(piece if isinstance(piece, bytes) else piece.encode())
    screen.look(tell_all=True)
    return screen.story.take()


def texts(*pieces, **options):
    return [line.text for line in replay(*pieces, **options)]


def test_plain_lines_come_back_as_they_were_repeats_and_long_ones_too():
    lines = ["same", "same", "", "x" * 5000, *["same"] * 9]
    assert texts("\r\n".join(lines)) == lines


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("10%\r50%\rdone", ["done"]),
        ("a\r\nspin 1\r\n\x1b[1A\x1b[2Kb\r\nspin 2\r\n\x1b[1A\x1b[2Kc", ["a", "b", "c"]),
        ("\x1b[2;1Hsecond\x1b[1;1Hfirst\x1b[2Cword", ["first  word", "second"]),
        ("登录x\x1b[5Gy e\u0301z\x1b[8G!", ["登录y e\u0301!"]),
        ("a\r\nb\x1b[2J\x1b[Ha\r\nb\r\nc", ["a", "b", "c"]),
        ("before\x1b[?1049hinside\x1b[?1049lafter", ["before", "inside", "after"]),
        ("\x1b[4;1H> box\x1b[1;3r\x1b[3;1H1\r\n2\r\n3\r\n4\r\n5", [*"12345", "> box"]),
        ("\x1b]0;title\x07a\x1b]52;c;eA==\x1b\\b\x1b[>4;2m\x1b[6n\x1b(B\x07c", ["abc"]),
    ],
    ids=["progress", "redraw", "placed", "wide", "cleared", "other screen", "region", "requests"],
)
def test_what_a_program_draws_reads_as_text(written, read):
    assert texts(written) == read
    assert texts(*(bytes([byte]) for byte in written.encode())) == read


def test_a_full_screen_program_that_scrolls_by_redrawing_loses_no_line():
    frames = (
        f"\x1b[Hline {n}\x1b[K\r\nline {n + 1}\x1b[K\r\nline {n + 2}\x1b[K\r\nbusy {n}s"
        for n in range(20)
    )
    assert texts("\x1b[?1049h", *frames) == [*(f"line {n}" for n in range(22)), "busy 19s"]


def test_colours_are_kept_and_hiding_is_not():
    (line,) = replay("\x1b[1;31ma\x1b[22;8;48;5;0mb\x1b[mc\x1b[38;2;0;1;2md\x1b[;32me")
    assert line.coloured == (
        "\x1b[31;1ma\x1b[0m\x1b[31;48;5;0mb\x1b[0mc\x1b[38;2;0;1;2md\x1b[0m\x1b[32me\x1b[0m"
    )


def test_following_tells_a_line_once_it_stands_still():
    screen = Screen()
    screen.feed(b"answer\r\n")
    for second in range(5):
        screen.feed(b"\rbusy %d" % second)
        screen.look(tell_all=False)
    assert [line.text for line in screen.story.take()] == ["answer"]


SEQUENCES = st.builds(
    "\x1b[{};{}{}".format,
    st.sampled_from(["", 0, 1, 2, 3, 8, 38, 999, 10**12, "?1049"]),
    st.sampled_from(["", 0, 2, 7, 10**12]),
    st.sampled_from("ABCDEFGHJKLMPSTX@bdhlmrstu"),
)
ODDS = st.sampled_from(["\n", "\x1b", "\x1bM", "\x1b8", "\x9b2J", "\u202e", "\x1b]", "登"])


@given(st.lists(SEQUENCES | ODDS | st.text(max_size=3) | st.binary(max_size=3), max_size=60))
def test_nothing_but_colours_gets_through(pieces):
    for line in replay(*pieces):
        assert printable(line.text) == line.text == re.sub(r"\x1b\[[\d;:]*m", "", line.coloured)

from covey.core.checkouts.turns import MOST_TURNS, Saved, Turn, Turns, with_turn


def test_the_start_and_the_newest_turns_are_kept():
    turns = Turns(kept=(Turn(number=0, time=0, saved=Saved("0")),), state=Saved("0"))
    for number in range(1, 61):
        turns = with_turn(turns, Saved(str(number)), number, interim=False)
    assert [turn.number for turn in turns.kept] == [0, *range(61 - MOST_TURNS, 61)]
    assert turns.before == 59

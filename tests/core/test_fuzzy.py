from covey.core.fuzzy import matching


def test_closer_matches_come_first():
    names = ["lots-of-gin", "blogin", "fix/dates", "feat/Login", "login"]
    assert matching("login", names) == ["login", "feat/Login", "blogin", "lots-of-gin"]


def test_no_query_keeps_every_name_in_order():
    assert matching("", ["b", "a"]) == ["b", "a"]

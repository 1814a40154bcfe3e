import pytest

from treelstm.core.wording import wording


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        ("( It ) is n't `` well-made '' .", '[ it ] isn’t " well - made "', True),
        ("cafe\u0301 ﬁlm", "Café film", True),
        ("so good 😀", "so good 😡", False),
        ("कम", "काम", False),
        (":)", ":(", False),
    ],
)
def test_only_what_tokenizers_change_is_ignored(one, other, are_alike):
    assert (wording(one.split()) == wording(other.split())) is are_alike

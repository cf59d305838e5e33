import pytest

from tests.release.comparison import ANY_NUMBER, ANY_TEXT, losses


@pytest.mark.parametrize(
    ("recorded", "today"),
    [
        ({"rows": [{"id": 1}]}, {"rows": [{"id": 1, "new": 2}], "more": []}),
        ({"id": ANY_NUMBER, "detail": ANY_TEXT}, {"id": 7, "detail": "Not found."}),
    ],
)
def test_new_fields_and_unpinned_values_are_no_loss(recorded, today):
    assert not list(losses(recorded, today))


@pytest.mark.parametrize(
    ("recorded", "today"),
    [
        ({"id": None}, {}),
        ({"id": 1}, {"id": 2}),
        (1, True),
        (1, 1.0),
        ([1, 2], [2, 1]),
        ([1], [1, 2]),
        (ANY_NUMBER, "7"),
        (ANY_TEXT, None),
    ],
)
def test_a_changed_value_type_length_or_order_is_a_loss(recorded, today):
    assert list(losses(recorded, today))

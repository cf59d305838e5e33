import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.arrays import Groups, distinct_rows, distinct_rows_in_order, ints

VALUES = st.integers(-1, 3) | st.just(2**31 - 2)


@given(st.lists(st.tuples(VALUES, VALUES, VALUES), max_size=200))
def test_distinct_rows_are_sorted_and_each_is_given_by_its_first_row(rows):
    first, group = distinct_rows(*ints(rows).reshape(-1, 3).T)
    distinct = sorted(set(rows))
    assert first.tolist() == [rows.index(row) for row in distinct]
    assert group.tolist() == [distinct.index(row) for row in rows]


@given(st.lists(st.tuples(VALUES, VALUES), max_size=200))
def test_distinct_rows_in_order_come_as_they_first_occur(rows):
    first, group = distinct_rows_in_order(*ints(rows).reshape(-1, 2).T)
    distinct = list(dict.fromkeys(rows))
    assert first.tolist() == [rows.index(row) for row in distinct]
    assert group.tolist() == [distinct.index(row) for row in rows]


@pytest.mark.parametrize("size", [1, 300, 2**16, 2**16 + 1, 2**18, 2**24 + 2])
@pytest.mark.parametrize("arrange", [list, sorted], ids=["shuffled", "sorted"])
def test_groups_list_the_rows_of_each_key_in_order(size, arrange):
    # These keys agree in one half of their bits, and differ in the other.
    possible = sorted({key % size for key in (0, 1, 2**16 - 1, 2**16, 2**16 + 1, 2**24, size - 1)})
    keys = arrange(random.Random(size).choices(possible, k=500))
    groups = Groups.by(ints(keys), size)
    for key in possible:
        expected = [row for row, each in enumerate(keys) if each == key]
        assert groups.of(ints([key])).tolist() == expected

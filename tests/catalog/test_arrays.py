from hypothesis import given
from hypothesis import strategies as st

from catalog.arrays import distinct_rows, ints

VALUES = st.integers(-1, 3) | st.just(2**31 - 2)


@given(st.lists(st.tuples(VALUES, VALUES, VALUES), max_size=200))
def test_distinct_rows_are_sorted_and_each_is_given_by_its_first_row(rows):
    first, group = distinct_rows(*ints(rows).reshape(-1, 3).T)
    distinct = sorted(set(rows))
    assert first.tolist() == [rows.index(row) for row in distinct]
    assert group.tolist() == [distinct.index(row) for row in rows]

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from lineage.formats.tables import is_blank, trimmed

CELLS = st.sampled_from(["", "7", "a", "é", " ", "\t", " 7", "7 ", "Node id"])


@given(st.lists(CELLS, max_size=6), st.integers(0, 6), st.integers(0, 6))
def test_spaces_are_found_in_just_the_rows_that_were_not_cut_off(cells, start, end):
    column = pa.array(cells, pa.string())[start:end]
    assert trimmed(column).to_pylist() == [cell.strip() for cell in cells[start:end]]
    assert is_blank(column).tolist() == [not cell.strip() for cell in cells[start:end]]

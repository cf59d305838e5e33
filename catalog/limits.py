"""Limits on input, far above real use. docs/limits.md states them."""

MIB = 2**20
GIB = 2**30

LARGEST_NUMBER = 2**31 - 1  # of ids, revisions and offsets
UPLOAD_BYTES = 2 * GIB
UNPACKED_BYTES = 4 * GIB
FILE_BYTES = 2 * GIB - MIB  # Arrow addresses a column's text with 32 bits
FILES = 100_000
UNPACKED_RATIO = 200  # times the packed size, beyond one of these two allowances
UNPACKED_ALLOWANCE = 16 * MIB
WORKBOOK_ALLOWANCE = MIB  # XML is slow to read
CELL_BYTES = 16 * MIB
CELLS_IN_ROW = 256
LINE_BYTES = 2 * CELL_BYTES + MIB  # of delimited text; escapes or UTF-16 may double a cell
WORKBOOK_BYTES = 512 * MIB
WORKBOOK_CELLS = 20_000_000
MARKDOWN_EFFORT = 3_000_000  # a description's length times the number of its opening brackets
MARKDOWN_MARKS = 10_000  # line breaks, and signs such as * and |
MARKDOWN_CELLS = 20_000  # a description's lines times the most | in one; short rows are filled up
NAME_BYTES = 64 * 1024
TYPE_LENGTH = 200
TYPES_IN_BATCH = 10_000
TYPES_DEFINED = 1_000  # by one export or request of Atlas
SOURCE_NAME_LENGTH = 200
TREE_DEPTH = 200
PAGE_SIZE = 10_000
BASKET_SIZE = 200
QUERY_LENGTH = 2_000
QUERY_WORDS = 32  # each takes one bit for each entity
DSL_CONDITIONS = 100  # in a query of Atlas's search language, with its brackets
DSL_VALUES = 2_000_000  # that such a query may read
TERMS_IN_REQUEST = 1_000  # made or assigned through Atlas's routes; each is a revision
HOOK_UNPACKED_BYTES = 512 * MIB  # of the compressed messages of Atlas's hooks in one import
EDITED_CHARACTERS = 100_000
REASON_LENGTH = 2_000  # of why a gap is accepted, or a rule has an exception
RULE_PLACES = 200
WATCHES = 2_000  # of one person or channel
SEARCHED_CHARACTERS = 20_000
REQUEST_BYTES = 32 * MIB
REQUEST_HEAD_BYTES = 256 * 1024  # its address and headers
REQUEST_SECONDS = 120  # and one more for each MiB of its body
PROBE_SECONDS = 8  # of /healthz
COSTLY_WAIT_SECONDS = 10  # of a check or a preview, for its turn
JSON_NESTING = 200
XML_BYTES = 256 * MIB
XML_ELEMENTS = 2_000_000
XML_NESTING = 200
USES_OF_FIELDS = 50_000  # in one workbook, beside ten for each element of its XML
SQL_STATEMENT_CHARACTERS = 1_000_000
SQL_NESTING = 100
SQL_STATEMENT_EDGES = 50_000  # and ten for each column that it reads or writes
SQL_COLUMNS = 250_000  # that one input defines or fills, and more for each of its characters
SQL_COLUMNS_PER_CHARACTER = 2
# The processor time of a statement: these seconds of grace, and more for each character.
SQL_PARSING_SECONDS = 0.5
SQL_ANALYSIS_SECONDS = 3.0
SQL_SECONDS_PER_CHARACTER = 0.0002
SQL_OVERRUNS = 50  # statements of one input that run out, if they are also a tenth of all
SQL_STATEMENT_BYTES = 512 * MIB
SERVED_CHECK_SECONDS = 60
# Of rendering a dbt project's templates, in characters: for all, and more for each of its parts.
TEMPLATE_WORK = 1_000_000
TEMPLATE_WORK_PER_NODE = 50_000
TEMPLATE_WORK_PER_CHARACTER = 100
REPORT_LINKS = 100_000  # of one model, workbook or project
REPORT_LINKS_PER_PART = 50
LOOKML_FILE_BYTES = 8 * MIB
LOOKML_FIELDS = 100_000  # in a project's views and explores, and one more for each of its bytes
REPORT_PART_BYTES = 256 * MIB  # of a Power BI model's description, or of a report
MODEL_BACKUP_BYTES = 64 * GIB  # of a .pbix file's model with its data, uncompressed
FORMULA_CHARACTERS = 4_000_000  # in DAX or Power Query, whose typed-in tables are long
FORMULA_NESTING = 100
QUERY_STEPS = 300_000  # of following a model's Power Query, and more for each character
QUERY_STEPS_PER_CHARACTER = 20
EVENTS_IN_BATCH = 10_000
EDGES_FROM_EACH_TO_EACH = 2_500  # of a job's inputs and outputs; more go through the job
EVENT_SYMLINKS = 50  # of one dataset
RECORDED_PAIRS = 20_000  # of a read and a written field; more go through the program
RECORDING_STEPS = 2_000_000  # each carries one field past one operation or stage
EVENT_TRIES = 3  # of an event during which the worker dies
EVENT_SQL_CHARACTERS = 200_000  # it is read while the write lock is held
SQL_STRING_VARIANTS = 32  # of the SQL in one string, as branches build it
SQL_STRING_CHARACTERS = 200_000
SQL_CALL_VARIANTS = 200  # of the routines below one call, for its constants and temporary tables
ADDRESS_LENGTH = 10_000  # of a database, or of where notices go
SCAN_CONNECT_SECONDS = 10
SCAN_LOCK_SECONDS = 20
SCAN_QUERY_SECONDS = 120
INSPECTOR_SECONDS = 3_600  # of a whole scan through SQLAlchemy
LOGGED_STATEMENTS = 200_000  # distinct ones in one import of a query log
ASSET_SIZE = 2**46  # so that the sizes of 100,000 assets add up within 64 bits


def most_unpacked(packed: int, allowance: int = UNPACKED_ALLOWANCE) -> int:
    """How many bytes so many packed ones may become."""
    return allowance + UNPACKED_RATIO * packed


def format_size(size: int) -> str:
    """A number of bytes as people read it, such as "1.5 MiB"."""
    for factor, symbol in ((GIB, "GiB"), (MIB, "MiB"), (1024, "KiB")):
        if size >= factor:
            return f"{size / factor:.3g} {symbol}"
    return f"{size} bytes"

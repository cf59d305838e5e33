"""The statements that neither define, need nor move a column."""

import re

from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.splitter import Span

_OBJECTS_WITHOUT_DATA = (
    "INDEX|SEQUENCE|ROLE|USER|EXTENSION|TYPE|DOMAIN|POLICY|AGGREGATE|STATISTICS|TABLESPACE|LANGUAGE"
    "|OPERATOR|CAST|COLLATION|PUBLICATION|SERVER|WAREHOUSE|STAGE|FILE FORMAT|TEXT SEARCH|LOGIN"
)
# Statements that neither define nor move a column.
_HARMLESS = re.compile(
    r"(GRANT|REVOKE|DENY|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|START TRANSACTION|ANALY[SZ]E|VACUUM"
    r"|CLUSTER|REINDEX|REFRESH|LOCK|UNLOCK|RESET|SHOW|DESCRIBE|EXPLAIN|PRINT|CHECKPOINT|OPTIMIZE"
    r"|MSCK|EXIT|UNCACHE|PRAGMA|DISCARD|TRUNCATE|UPDATE STATISTICS)\b"
    r"|(BEGIN|END)( (TRANSACTION|TRAN|WORK)\b.*)?$|SET (?!@)"
    r"|SELECT PG_CATALOG \. SET(VAL|_CONFIG)\b"
    r"|ALTER (SESSION|SYSTEM|DEFAULT PRIVILEGES)\b|CREATE( OR REPLACE)? DATABASE\b"
    rf"|(CREATE|ALTER|DROP)( (OR REPLACE|UNIQUE|(NON)?CLUSTERED|BITMAP|FULLTEXT))*"
    rf" ({_OBJECTS_WITHOUT_DATA})\b(?! BODY)"
    r"|COMMENT ON (?!TABLE|COLUMN|VIEW|MATERIALIZED)|DROP (TRIGGER|RULE)\b"
    r"|ALTER [^,]* OWNER TO [^,]*$"
    r"|ALTER TABLE( IF EXISTS)?( ONLY)? \S+( \. \S+)*( WITH (NO)?CHECK| ALTER( COLUMN)? \S+)?"
    r" (ENABLE|DISABLE|FORCE|ATTACH PARTITION|CLUSTER ON|REPLICA IDENTITY|(NO)?CHECK CONSTRAINT"
    r"|VALIDATE CONSTRAINT|ADD GENERATED|SET STATISTICS|SET STORAGE|SET TBLPROPERTIES)\b"
)


def is_harmless(span: Span, rules: DialectRules) -> bool:
    """Whether a statement is known to have no effect on lineage."""
    if not _HARMLESS.match(span.opening):
        return False
    words = [token.word for token in span.tokens if not token.depth]
    drops_dependents = words[0] == "DROP" and words[-1] == "CASCADE" and words[1] != "INDEX"
    has_further_actions = words[:2] == ["ALTER", "TABLE"] and "," in words
    return not (drops_dependents or has_further_actions)

"""Random queries. Their values keep the mark of the column that they come from."""

from dataclasses import replace

from tests.judges.databases import DUCKDB, MARIADB, POSTGRES
from tests.judges.verdicts.model import Column, Relation, listed


class Queries:
    """Each form gives a `Relation` that holds the query, or None if it does not fit its source."""

    def __init__(self, estate, kinds):
        self.estate = estate
        self.sources = [relation for relation in estate.relations if relation.kind in kinds]

    def any(self, depth=1):
        estate = self.estate
        forms = {
            self.plain: 5,
            self.star: 4,
            self.joined: 3,
            self.joined_by_name: 2,
            self.star_and_more: 1,
            self.set_operation: 1,
            self.set_operation_of_stars: 1.5,
            self.correlated: 2,
            self.grouped: 1.5,
            self.ordered_by_number: 1,
            self.dialect_form: 1,
            self.nested: 4 if depth else 0,
        }
        while True:
            if query := estate.form(forms)(estate.pick(self.sources)):
                return query

    def condition(self, source, prefix=""):
        column = self.estate.pick(source.columns)
        tests = {
            "int": ["> 0", "IS NOT NULL", "<> 2", "BETWEEN 1 AND 9000000"],
            "text": ["LIKE 't%'", "<> ''", "IS NOT NULL"],
            "enum": ["= 'open'", "<> 'shut'", "IN ('open', 'held')"],
        }
        return f"{prefix}{column.name} {self.estate.pick(tests[column.type])}"

    def _where(self, source, prefix=""):
        return f" WHERE {self.condition(source, prefix)}" if self.estate.chance(0.35) else ""

    def _other(self, source):
        others = [other for other in self.sources if other.name != source.name]
        return self.estate.pick(others)

    def _output(self, source, column, taken):
        """An item of a select list, and the column that it gives."""
        estate = self.estate
        name = column.name
        if column.type == "enum" or estate.chance(0.6):
            return name, column
        forms = [name, f"CASE WHEN {self.condition(source)} THEN {name} END"]
        if column.type == "text":
            forms += [f"lower({name})", f"trim({name})"]
        else:
            other = estate.pick(source.numbers).name
            forms += [f"{name} + 1", f"abs({name})", f"coalesce({name}, {other})"]
            forms.append(f"max({name}) OVER (PARTITION BY {other})")
        alias = estate.free_name(source.names + taken)
        return f"{estate.pick(forms)} AS {alias}", Column(alias, column.type)

    def plain(self, source, from_=None):
        items = ["id"]
        columns = [Column("id")]
        for chosen in self.estate.some(source.values, most=2):
            item, column = self._output(source, chosen, [each.name for each in columns])
            items.append(item)
            columns.append(column)
        text = f"SELECT {', '.join(items)} FROM {from_ or source.name}{self._where(source)}"
        return _result(text, columns, source)

    def star(self, source, from_=None):
        start = self.estate.pick(["SELECT *", "SELECT *", "SELECT *", "SELECT DISTINCT *"])
        text = f"{start} FROM {from_ or source.name}{self._where(source)}"
        return _result(text, source.columns, source)

    def _join_with(self, source):
        """Another source, and one of its columns that the first lacks."""
        other = self._other(source)
        own = [column for column in other.values if column.name not in source.names]
        return other, self.estate.pick(own) if own else None

    def joined(self, source):
        estate = self.estate
        other, theirs = self._join_with(source)
        if not theirs:
            return None
        ours = estate.pick(source.values)
        first = "a." if ours.name in other.names or estate.chance(0.5) else ""
        second = estate.pick(["b.", ""])
        join = estate.pick(["JOIN", "LEFT JOIN"])
        text = (
            f"SELECT a.id, {first}{ours.name}, {second}{theirs.name} FROM {source.name} a "
            f"{join} {other.name} b ON b.id = a.id{self._where(other, 'b.')}"
        )
        return _result(text, [Column("id"), ours, theirs], source, other)

    def joined_by_name(self, source):
        estate = self.estate
        other = self._other(source)
        if set(source.names) & set(other.names) != {"id"}:
            return None
        join = estate.pick([f"NATURAL JOIN {other.name}", f"JOIN {other.name} USING (id)"])
        if estate.chance(0.4) and source.names[0] == "id":
            columns = source.columns + other.values
            return _result(f"SELECT * FROM {source.name} {join}", columns, source, other)
        columns = [Column("id"), estate.pick(source.values), estate.pick(other.values)]
        text = f"SELECT {listed(columns)} FROM {source.name} {join}"
        return _result(text, columns, source, other)

    def star_and_more(self, source):
        other, theirs = self._join_with(source)
        if not theirs:
            return None
        text = (
            f"SELECT a.*, b.{theirs.name} FROM {source.name} a JOIN {other.name} b ON a.id = b.id"
        )
        return _result(text, [*source.columns, theirs], source, other)

    def _combined(self, first, second, columns):
        operator = self.estate.pick(["UNION ALL", "UNION ALL", "UNION", "EXCEPT"])
        return replace(_result(f"{first} {operator} {second}", columns), has_unique_ids=False)

    def set_operation(self, source):
        other = self._other(source)
        if not (source.numbers and other.numbers):
            return None
        columns = [Column("id"), self.estate.pick(source.numbers)]
        second = f"SELECT id, {self.estate.pick(other.numbers).name} FROM {other.name}"
        return self._combined(f"SELECT {listed(columns)} FROM {source.name}", second, columns)

    def set_operation_of_stars(self, source):
        estate = self.estate
        twin = estate.add_table(estate.table_like(source, keep_names=estate.chance(0.7)))
        first = estate.pick(["*", "*", listed(source.columns)])
        return self._combined(
            f"SELECT {first} FROM {source.name}", f"SELECT * FROM {twin.name}", source.columns
        )

    def correlated(self, source):
        """Its subquery may name an outer column bare, which a new inner column would capture."""
        estate = self.estate
        other = self._other(source)
        outer = [column for column in source.numbers if column.name not in other.names]
        if not (outer and other.numbers):
            return None
        ours = estate.pick(outer)
        theirs = estate.pick(other.numbers).name
        rows = f"FROM {other.name} b WHERE b.id = a.id"
        columns = [Column("id"), estate.pick(source.values)]
        start = f"SELECT {listed(columns)}"
        if estate.chance(0.3):
            alias = estate.free_name(source.names + other.names)
            value = estate.pick([f"max({theirs})", f"max(coalesce({ours.name}, {theirs}))"])
            text = f"{start}, (SELECT {value} {rows}) AS {alias} FROM {source.name} a"
            return _result(text, [*columns, Column(alias)], source)
        tests = [
            f"EXISTS (SELECT 1 {rows} AND {ours.name} > 0)",
            f"EXISTS (SELECT * {rows})",
            f"NOT EXISTS (SELECT 1 {rows} AND {theirs} < 0)",
            f"id IN (SELECT id FROM {other.name} WHERE {theirs} > 0)",
        ]
        if ours.name != theirs and theirs in source.names:
            tests.append(f"EXISTS (SELECT 1 {rows} AND {theirs} <> a.{theirs})")
        return _result(f"{start} FROM {source.name} a WHERE {estate.pick(tests)}", columns, source)

    def grouped(self, source):
        estate = self.estate
        if not source.numbers:
            return None
        value = estate.pick(source.numbers)
        if source.has_key and estate.speaks(POSTGRES) and estate.chance(0.4):
            # Only the primary key makes this valid.
            text = f"SELECT id, {value.name} FROM {source.name} GROUP BY id"
            return _result(text, [Column("id"), value])
        alias = estate.free_name(source.names)
        if estate.chance(0.3) and source.has_unique_ids:
            text = f"SELECT min(id) AS id, {value.name} + 1 AS {alias} FROM {source.name}"
            text += f" GROUP BY {alias}"
        else:
            text = f"SELECT id, max({value.name}) AS {alias} FROM {source.name}"
            text += estate.pick([" GROUP BY id", " GROUP BY 1", " GROUP BY id HAVING count(*) > 0"])
        return _result(text, [Column("id"), Column(alias)])

    def ordered_by_number(self, source):
        if not source.has_unique_ids or source.names[0] != "id":
            return None
        position = self.estate.random.randint(2, len(source.columns))
        text = f"SELECT * FROM {source.name} ORDER BY {position}, 1 LIMIT 2"
        return _result(text, source.columns, source)

    def nested(self, _source):
        """A CTE or a derived table, which may rename its columns by their positions."""
        estate = self.estate
        inner = replace(self.any(depth=0), name="w")
        is_cte = estate.chance(0.5)
        names = ""
        if estate.chance(0.3) and (is_cte or not estate.speaks(MARIADB)):
            inner.columns = estate.table_like(inner, keep_names=False).columns
            names = f" ({listed(inner.columns)})"
        outer = estate.pick([self.plain, self.plain, self.star])
        if not is_cte:
            return outer(inner, f"({inner.query}) AS w{names}")
        query = outer(inner)
        return replace(query, query=f"WITH w{names} AS ({inner.query}) {query.query}")

    def dialect_form(self, source):
        estate = self.estate
        name = source.name
        one = estate.pick(source.values)
        pair = [Column("id"), one]
        forms = []
        if estate.speaks(POSTGRES):
            forms = [
                (f"TABLE {name}", source.columns),
                (f"SELECT (a).* FROM {name} a", source.columns),
                (f"SELECT id, (a).{one.name} FROM {name} a", pair),
                (f"SELECT id, {one.name} FROM {name} a WHERE a IS NOT NULL", pair),
                (f"SELECT a.id, x.* FROM {name} a, LATERAL (SELECT a.{one.name}) x", pair),
            ]
        if estate.speaks(DUCKDB):
            forms = [
                (f"FROM {name}", source.columns),
                (f"SELECT id, COLUMNS('^{one.name}$') FROM {name}", pair),
                (f"SELECT * REPLACE ({one.name} AS {one.name}) FROM {name}", source.columns),
                (f"SELECT id, #{source.columns.index(one) + 1} AS {one.name} FROM {name}", pair),
            ]
            if rest := [column for column in source.values if column is not one]:
                kept = [
                    column for column in source.columns if column.name == "id" or column in rest
                ]
                forms.append((f"SELECT * EXCLUDE ({one.name}) FROM {name}", kept))
        return _result(*estate.pick(forms), source) if forms else None


def _result(text, columns, *sources):
    return Relation(
        name="",
        columns=[Column(column.name, column.type) for column in columns],
        kind="query",
        query=text,
        has_unique_ids=all(source.has_unique_ids for source in sources),
    )

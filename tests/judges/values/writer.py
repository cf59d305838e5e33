"""What the dialects share in writing a program out. A method is named after the statement."""

import re

from tests.judges.values.model import TARGET_COLUMNS, MakeTemporary, blocks_in

ROUNDS = 3  # of a counted loop


class Writer:
    """Each method for a statement gives a list of lines."""

    text_type = "text"
    placeholder = "?"
    separator = ";\n"  # after each statement of a file
    any_row_changed = ""
    raising = ""

    def __init__(self, program):
        self.program = program
        self.declarations = {}  # of the routine being written: types by variable
        self.cursors = []

    def statements(self):
        """All that makes the program's tables, routines and triggers."""
        program = self.program
        tables = program.sources | dict.fromkeys(program.targets, TARGET_COLUMNS)
        made = [f"CREATE TABLE {name} {self.columns(columns)}" for name, columns in tables.items()]
        made += self.routines()
        for trigger in program.triggers:
            made += self.trigger(trigger)
        return [self.without_marks(statement) for statement in made]

    def text(self):
        return "".join(statement + self.separator for statement in self.statements())

    def without_marks(self, text):
        return re.sub(r"@|#|dbo\.", "", text)

    def columns(self, names=TARGET_COLUMNS):
        return f"(id int, {', '.join(f'{name} {self.text_type}' for name in names)})"

    def temporary_tables(self):
        blocks = blocks_in(self.program.routines[-1].body)
        return [each.name for block in blocks for each in block if isinstance(each, MakeTemporary)]

    def routines(self):
        return [self.written(routine) for routine in self.program.routines]

    def written(self, routine):
        self.declarations = {}
        self.cursors = []
        body = self.block(routine.body)
        for variable in sorted(set(re.findall(r"@v\d", " ".join([*body, *self.cursors])))):
            self.declarations[variable] = self.text_type
        return "\n".join(self.routine(routine, body))

    def initial_value(self, variable):
        return "'n'" if self.declarations[variable] == self.text_type else "0"

    def block(self, statements):
        lines = []
        for statement in statements:
            name = re.sub(r"(?<=.)(?=[A-Z])", "_", type(statement).__name__).lower()
            lines += getattr(self, f"write_{name}")(statement)
        return indented(lines)

    def assignment(self, variable, value):
        return f"{variable} := {value};"

    def branch(self, condition, body, otherwise=()):
        rest = ["ELSE", *self.block(otherwise)] if otherwise else []
        return [f"IF {condition} THEN", *self.block(body), *rest, "END IF;"]

    def write_assign(self, step):
        return [self.assignment(step.variable, step.value)]

    def write_select_into(self, step):
        values = ", ".join(step.values.values())
        return [f"SELECT {values} INTO {', '.join(step.values)} {step.rows};"]

    def write_sql(self, step):
        return [f"{step.text};"]

    def write_sql_in_string(self, step):
        self.declarations["@q"] = self.text_type
        end = quoted(step.end.replace("?", self.placeholder))
        return [
            self.assignment("@q", quoted(step.start)),
            self.assignment("@q", self.joined("@q", end)),
            self.execution(step.argument),
        ]

    def joined(self, one, other):
        return f"{one} || {other}"

    def execution(self, argument):
        return f"EXECUTE IMMEDIATE @q USING {argument};"

    def arguments(self, call):
        if call.is_by_name:
            return ", ".join(
                f"{name} => {value}" for name, value in reversed(call.arguments.items())
            )
        return ", ".join(call.arguments.values())

    def write_return(self, step):
        return [f"RETURN {step.value}".rstrip() + ";"]

    def write_exit(self, _step):
        return ["EXIT;"]

    def write_raise(self, _step):
        return [self.raising]

    def write_if(self, step):
        return self.branch(step.condition, step.body, step.otherwise)

    def write_if_exists(self, step):
        return self.branch(f"EXISTS (SELECT 1 {step.rows})", step.body)

    def write_if_changed(self, step):
        return [f"{step.statement};", *self.branch(self.any_row_changed, step.body)]

    def write_repeat(self, step):
        self.declarations[step.counter] = "int"
        counting = self.assignment(step.counter, f"{step.counter} + 1")
        loop = self.loop(f"{step.counter} < {ROUNDS}", [counting], step.body)
        return [self.assignment(step.counter, "0"), *loop]

    def loop(self, condition, opening, body):
        return [f"WHILE {condition} LOOP", *indented(opening), *self.block(body), "END LOOP;"]

    def write_try(self, step):
        handler = ["EXCEPTION WHEN OTHERS THEN", *self.block(step.otherwise)]
        return ["BEGIN", *self.block(step.body), *handler, "END;"]

    def fetched_variables(self, step):
        """Declare a variable for each of a cursor's columns, and list them."""
        variables = [f"@{step.record}_{column}" for column in step.columns]
        self.declarations |= dict.fromkeys(variables, self.text_type)
        return ", ".join(variables)

    def logging(self, trigger, prefix=""):
        """The body of a trigger that fires for each row."""
        row = prefix + trigger.row
        insert = f"INSERT INTO {trigger.log} (x) VALUES ({row}.{trigger.copied});"
        return f"IF {row}.{trigger.tested} LIKE '%y' THEN {insert} END IF;"

    def trigger_head(self, trigger):
        return (
            f"CREATE TRIGGER {trigger.name} AFTER {trigger.event} ON {trigger.table} FOR EACH ROW"
        )


def indented(lines):
    return [f"  {line}" for line in lines]


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def query_of(step):
    return f"SELECT {', '.join(step.columns)} {step.rows}"


def fields_as_variables(step, lines):
    return [line.replace(f"@{step.record}.", f"@{step.record}_") for line in lines]

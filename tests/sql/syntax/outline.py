"""Writes parsed code in one short notation, whatever its dialect, for tests to compare."""

from lineage.formats.sql.dialects import rules_of
from lineage.formats.sql.routines.syntax import form, parse
from lineage.formats.sql.routines.syntax.texts import span_of
from lineage.formats.sql.splitting.tokens import Span


def parsed(dialect, text):
    rules = rules_of(dialect)
    return parse(span_of(text, rules, 1), rules)


def outline(dialect, text):
    return "; ".join(map(written, parsed(dialect, text))).lower()


def words(*parts):
    return " ".join(part for part in parts if part)


def after(word, value):
    return f"{word} {written(value)}" if value else ""


def dotted(name):
    return ".".join(part.text for part in name)


def listed(values):
    return f"({written(values)})" if values else ""


def braced(statements):
    return "{" + "; ".join(map(written, statements)) + "}"


def written(node):
    match node:
        case None:
            return ""
        case Span():
            return " ".join(node.text.split())
        case tuple():
            return ", ".join(map(written, node))
        case form.Target():
            return dotted(node.name) + "".join(f"[{written(each)}]" for each in node.subscripts)
        case form.Argument():
            mode = node.mode if node.mode != "in" else ""
            return words(mode, node.name and f"{node.name.text} =>", written(node.value))
        case form.CursorRows():
            return f"cursor {dotted(node.name)}{listed(node.arguments)}"
        case form.DataType():
            anchor = f"%{node.anchor}" if node.anchor else ""
            many = "[]" if node.is_collection else ""
            return f"{dotted(node.name)}{anchor}{listed(node.fields)}{many}"
        case form.Parameter():
            mode = node.mode if node.mode != "in" else ""
            name = node.name and node.name.text
            return words(mode, name, written(node.type), after("=", node.default))
        case form.Variable():
            return words("var", node.name.text, written(node.type), after("=", node.default))
        case form.TypeDeclaration():
            return words("type", node.name.text, written(node.type))
        case form.Alias():
            return f"alias {node.name.text} = {dotted(node.target)}"
        case form.Cursor():
            return words("cursor", node.name.text + listed(node.parameters), after("=", node.query))
        case form.Assign():
            return f"{written(node.target)} := {written(node.value)}"
        case form.Sql():
            into = after("bulk ->" if node.is_bulk else "->", node.into)
            return words(f"<{written(node.sql)}>", into)
        case form.Call():
            name = dotted(node.name) + (f"@{node.link}" if node.link else "")
            results = words(after("->", node.result), after("feeds", node.insert))
            return words("call", name + listed(node.arguments), results)
        case form.Execute():
            results = words(after("->", node.into), after("feeds", node.insert))
            return words(after("run", node.text), after("using", node.arguments), results)
        case form.Open():
            name = dotted(node.cursor) + listed(node.arguments)
            return words("open", name, after("for", node.rows))
        case form.Fetch():
            into = after("bulk ->" if node.is_bulk else "->", node.into)
            return words("fetch", dotted(node.cursor), into)
        case form.If():
            branches = [f"when {written(b.condition)} {braced(b.body)}" for b in node.branches]
            otherwise = f"else {braced(node.otherwise)}" if node.otherwise else ""
            return words(after("case", node.subject), *branches, otherwise)
        case form.Loop():
            return words(
                node.label and f"{node.label.text}:",
                "loop",
                written(node.targets),
                after("until" if node.is_tested_last else "while", node.condition),
                after("in", node.rows),
                after("of", node.array),
                after("over", node.bounds),
                braced(node.body),
            )
        case form.Return():
            verb = "yield" if node.goes_on else "return"
            return words(verb, written(node.value), after("rows", node.rows))
        case form.Jump():
            label = node.label and node.label.text
            return words(node.kind, label, after("if", node.condition), listed(node.expressions))
        case form.Label():
            return f"{node.name.text}:"
        case form.Evaluate():
            return words("pass", listed(node.expressions), after("->", node.targets))
        case form.Handler():
            return words("resume" if node.goes_on else "catch", braced(node.body))
        case form.Block():
            label = node.label and f"{node.label.text}:"
            return words(label, braced(node.body), *map(written, node.handlers))
        case form.Trigger():
            columns = ", ".join(name.text for name in node.columns)
            event = words(node.timing, "/".join(node.events), columns and f"of {columns}")
            return words(event, "on", dotted(node.table), written(node.function))
        case form.Routine():
            return words(
                node.kind,
                dotted(node.name) + listed(node.parameters),
                after("returns", node.returns),
                written(node.trigger),
                after("if", node.condition),
                f"in {node.language}" if node.foreign_body else written(node.body),
            )
        case form.Package():
            kind = "body" if node.is_body else "package"
            return words(kind, dotted(node.name), braced(node.declarations), written(node.body))
        case form.Unread():
            return f"unread <{written(node.span)}>"
    raise AssertionError(node)

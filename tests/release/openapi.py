"""Flattens an OpenAPI schema into facts that name no component, operation id or path parameter."""

import re


def describe_schema(schema):
    """Gives the facts of each operation, and the parameters and fields that each one requires."""
    facts = []
    required = {}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            name = f"{method.upper()} {re.sub(r'{[^}]*}', '{}', path)}"
            inputs = list(_inputs(schema, operation))
            outputs = list(_outputs(schema, operation))
            facts.append(name)
            facts += [f"{name} takes {fact}" for fact, _ in inputs]
            facts += [f"{name} gives {fact}" for fact in outputs]
            required[name] = sorted({fact for fact, is_required in inputs if is_required})
    return facts, required


def _inputs(schema, operation):
    for parameter in operation.get("parameters", []):
        if parameter["in"] != "path":
            where = f"{parameter['in']} {parameter['name']}"
            yield where, parameter.get("required", False)
            yield from _fields(schema, parameter["schema"], where)
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        yield media_type, False
        yield from _fields(schema, content["schema"], "body")


def _outputs(schema, operation):
    """Refusals are taken together, since which of them a route declares is only documentation."""
    for status, response in operation["responses"].items():
        where = status if status.startswith("2") else "refusal"
        yield where
        for content in response.get("content", {}).values():
            yield from (fact for fact, _ in _fields(schema, content["schema"], where))


def _fields(schema, node, where, above=()):
    """Yields each fact, and whether it names a required field."""
    if reference := node.get("$ref"):
        if reference not in above:
            component = schema["components"]["schemas"][reference.rpartition("/")[2]]
            yield from _fields(schema, component, where, (*above, reference))
        return
    for part in (*node.get("allOf", ()), *node.get("oneOf", ()), *node.get("anyOf", ())):
        yield from _fields(schema, part, where, above)
    if "type" in node:
        yield f"{where} of type {node['type']}", False
    for choice in node.get("enum", ()):
        yield f"{where} = {choice}", False
    if "items" in node:
        yield from _fields(schema, node["items"], f"{where}[]", above)
    for name, field in node.get("properties", {}).items():
        yield f"{where}.{name}", name in node.get("required", ())
        yield from _fields(schema, field, f"{where}.{name}", above)

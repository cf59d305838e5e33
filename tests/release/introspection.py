"""Prints, as JSON, what the Headwater on PYTHONPATH is made of. It runs in a process of its own.

Standard input holds a JSON list of addresses, of which those that resolve are printed too.
"""

import hashlib
import inspect
import json
import os
import re
import runpy
import sys
from pathlib import Path
from unittest import mock

import django
import typer
from django.apps import apps
from django.db.migrations.loader import MigrationLoader
from django.urls import URLResolver, get_resolver, is_valid_path
from django.utils.regex_helper import normalize

_OWN_APPS = ("access", "catalog", "frontend", "headwater", "lineage")
_SAMPLES = {
    "int": "999999",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "slug": "csv",
    "str": "name",
    "path": "name",
}


def commands():
    """Gives the facts of each command, and the arguments that each one requires."""
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as call:
        runpy.run_module("headwater", run_name="__main__")
    root = typer.main.get_command(call.call_args.args[0])
    facts = [f"headwater {flag}" for flag in root.context_settings["help_option_names"]]
    required = {}
    for name, command in _walk_commands("headwater", root):
        described = list(_describe_parameters(command))
        facts += [name, *(f"{name} {fact}" for _, own in described for fact in own)]
        required[name] = [own[0] for parameter, own in described if parameter.required]
    return facts, required


def _walk_commands(name, command):
    yield name, command
    if hasattr(command, "list_commands"):
        context = typer.Context(command)
        for word in command.list_commands(context):
            yield from _walk_commands(f"{name} {word}", command.get_command(context, word))


def _describe_parameters(command):
    """Arguments go by their position, since users never type their names."""
    position = 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            position += 1
            names = [f"argument {position}"]
            traits = []
        else:
            names = [*parameter.opts, *parameter.secondary_opts]
            traits = ["is a switch" if parameter.is_flag else "takes a value"]
        if parameter.multiple or parameter.nargs == -1:
            traits.append("may be repeated")
        default = getattr(parameter.default, "value", parameter.default)  # it may be an enum's
        if default and isinstance(default, int | str):
            traits.append(f"defaults to {default}")
        yield parameter, [*names, *(f"{name} {trait}" for name in names for trait in traits)]


def sample_addresses(patterns, prefix="/"):
    for pattern in patterns:
        address = prefix + _sample(str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from sample_addresses(pattern.url_patterns, address)
        else:
            yield address


def _sample(route):
    if route.startswith("^") or route.endswith("$"):
        template, names = normalize(route)[0]
        return template % dict.fromkeys(names, _SAMPLES["int"])
    return re.sub(r"<(?:(\w+):)?\w+>", lambda found: _SAMPLES.get(found[1], "name"), route)


def tables():
    for app in apps.get_app_configs():
        yield f"app {app.label}"
    for model in apps.get_models(include_auto_created=True):
        table = f"app {model._meta.app_label}, table {model._meta.db_table}"
        yield table
        for field in model._meta.concrete_fields:
            yield f"{table}, column {field.column}"


def migrations():
    for (app, name), migration in MigrationLoader(None).disk_migrations.items():
        if app in _OWN_APPS:
            content = Path(sys.modules[migration.__module__].__file__).read_bytes()
            yield f"{app}.{name} has the SHA-256 {hashlib.sha256(content).hexdigest()}"


def python_names():
    """Gives the facts of each public name, and the arguments that each method requires."""
    from celery import Celery

    from catalog.errors import HeadwaterError
    from headwater import recorder
    from headwater.celery import app
    from headwater.wsgi import application

    claims = {
        "catalog.errors.HeadwaterError is an exception": issubclass(HeadwaterError, Exception),
        "headwater.wsgi:application is callable": callable(application),
        "headwater.celery:app is a Celery app": isinstance(app, Celery),
        "headwater.recorder.Recorder is a Stage": issubclass(recorder.Recorder, recorder.Stage),
    }
    try:
        recorder.Recorder("program").send("no address")
    except HeadwaterError:
        claims["headwater.recorder.Recorder.send raises HeadwaterError"] = True
    facts = [claim for claim, holds in claims.items() if holds]
    facts += [f"the task {name}" for name in app.tasks if name.startswith("headwater.")]
    required = {}
    for owner in ("Recorder", "Stage"):
        for method, function in inspect.getmembers(getattr(recorder, owner), inspect.isfunction):
            if method == "__init__" or not method.startswith("_"):
                name = f"headwater.recorder.{owner}.{method}"
                parameters = list(inspect.signature(function).parameters.values())[1:]
                facts += [name, *_describe_signature(name, parameters)]
                required[name] = [p.name for p in parameters if p.default is p.empty]
    return facts, required


def _describe_signature(name, parameters):
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{name} takes {parameter.name} by name"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{name} takes {parameter.name} as argument {position}"
        if parameter.default is not parameter.empty:
            yield f"{name} has {parameter.name}={parameter.default!r}"


def main():
    known_addresses = json.load(sys.stdin)
    os.environ["DJANGO_SETTINGS_MODULE"] = "headwater.settings"
    django.setup()
    command_facts, command_requirements = commands()
    python_facts, python_requirements = python_names()
    addresses = {*known_addresses, *sample_addresses(get_resolver().url_patterns)}
    found = {
        "commands": command_facts,
        "addresses": list(filter(is_valid_path, addresses)),
        "tables": list(tables()),
        "migrations": list(migrations()),
        "Python names": python_facts,
        "required": command_requirements | python_requirements,
    }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()

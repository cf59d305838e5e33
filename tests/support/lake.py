"""Lake metadata, in few words."""

import json


def column(name, kind="STRING", **settings):
    return {"Name": name, "HiveType": kind, **settings}


def dataset(name, *columns, **settings):
    numbered = [{"Order": order} | each for order, each in enumerate(columns or [column("a")], 1)]
    return {"Name": name, "Attributes": numbered, **settings}


def metadata_file(folder, *datasets, **of_provider):
    provider = {"ProviderName": "Lake", "Entities": list(datasets), **of_provider}
    path = folder / "lake.json"
    path.write_text(json.dumps({"Providers": [provider]}))
    return path


def load(catalog, *datasets, source="lake", **of_provider):
    return catalog.import_path(metadata_file(catalog.folder, *datasets, **of_provider), source)

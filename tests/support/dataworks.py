"""DataWorks' own SDK, called by an action's name."""

from alibabacloud_dataworks_public20240518 import models
from alibabacloud_dataworks_public20240518.client import Client
from alibabacloud_tea_openapi.models import Config

from catalog.words import words_in


def dataworks(live, secret=None):
    endpoint = live.url.removeprefix("http://")
    client = Client(
        Config(live.key_id, secret or live.key_secret, endpoint=endpoint, protocol="http")
    )

    def call(action, **parameters):
        request = getattr(models, f"{action}Request")().from_map(parameters)
        return getattr(client, "_".join(words_in(action)))(request).body.to_map()

    return call


def link(call, start, end, task="load"):
    ends = {"SrcEntity": {"Id": start}, "DstEntity": {"Id": end}}
    described = {"Id": task, "Type": "custom-sql", "Attributes": {"sql": "a + b & 50%"}}
    return call("CreateLineageRelationship", **ends, Task=described)["Id"]

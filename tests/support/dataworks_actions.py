"""Runs DataWorks' actions in this process, with no server and no SDK."""

import json

from catalog.errors import HeadwaterError
from headwater.integrations.dataworks.calls import Call
from headwater.integrations.dataworks.dispatch import ACTIONS


def dataworks_as(user):
    """Runs an action without its signature, and gives its answer or its error's message."""

    def call(action, **parameters):
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in parameters.items()}
        try:
            return ACTIONS[action](Call(user, texts))
        except HeadwaterError as error:
            return str(error)

    return call

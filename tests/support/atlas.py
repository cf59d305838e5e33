"""A small client for the Atlas routes, and the documents that it sends."""

from catalog.access.tokens import issue_token


class Atlas:
    def __init__(self, client, user):
        self.client = client
        self.token = issue_token(user, by="a test")[1]

    def __call__(self, method, route, body=None, status=200):
        send = getattr(self.client, method)
        headers = {"Authorization": f"Bearer {self.token}"}
        sent = {"data": body, "content_type": "application/json"} if body is not None else {}
        answer = send(f"/api/atlas/v2/{route}", headers=headers, **sent)
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None

    def write(self, *entities, status=200):
        return self("post", "entity/bulk/", {"entities": entities}, status)

    def guid(self, name, kind="Referenceable"):
        return self("get", f"entity/uniqueAttribute/type/{kind}?attr:qualifiedName={name}")[
            "entity"
        ]["guid"]

    def classes(self, name):
        return [
            each["typeName"]
            for each in self("get", f"entity/guid/{self.guid(name)}/classifications")["list"]
        ]


def named(name, kind="DataSet"):
    return {"typeName": kind, "uniqueAttributes": {"qualifiedName": name}}


def entity(kind, name, **attributes):
    return {
        "typeName": kind,
        "attributes": {"qualifiedName": name, "name": name.split(".")[-1], **attributes},
    }


def process(name, inputs, outputs):
    return entity(
        "Process", name, inputs=list(map(named, inputs)), outputs=list(map(named, outputs))
    )

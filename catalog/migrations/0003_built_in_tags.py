from typing import Any

from django.db import migrations

KINDS = {
    "Address": "Where a person lives or takes deliveries.",
    "Birth date": "When a person was born.",
    "Email": "A person's email address.",
    "Government ID": "A passport, tax, social security or similar number.",
    "IP address": "The network address that a person came from.",
    "Name": "A person's name, or part of it.",
    "Payment details": "A card or bank account number.",
    "Phone": "A person's phone number.",
}
LEGAL_BASES = [
    "consent",
    "contract",
    "legal obligation",
    "vital interests",
    "public task",
    "legitimate interests",
]


def add_tags(apps: Any, schema_editor: Any) -> None:
    tags = apps.get_model("catalog", "Tag").objects
    pii = tags.create(name="PII", colour="red", description="Data that can identify a person.")
    pii.attributes.create(name="retention days", kind="int")
    pii.attributes.create(name="legal basis", kind="enum", options=LEGAL_BASES)
    for name, description in KINDS.items():
        tags.create(name=name, colour="red", description=description, parent=pii)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_text_index")]
    operations = [migrations.RunPython(add_tags, migrations.RunPython.noop)]

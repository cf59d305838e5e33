from typing import Any

from django.db import migrations, models

# In the order in which they were made. No tag's row is ever deleted, so they are the first ones.
BUILT_IN = [
    "PII",
    "Address",
    "Birth date",
    "Email",
    "Government ID",
    "IP address",
    "Name",
    "Payment details",
    "Phone",
]


def mark_built_in_tags(apps: Any, schema_editor: Any) -> None:
    tags = apps.get_model("catalog", "Tag").objects
    for tag, name in zip(list(tags.order_by("id")), BUILT_IN, strict=False):
        tags.filter(pk=tag.pk).update(built_in_as=name)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0005_rename_run_models")]
    operations = [
        migrations.AddField(
            model_name="revision",
            name="read_options",
            field=models.JSONField(help_text="Those of an import, for the next one.", null=True),
        ),
        migrations.AddField(
            model_name="tag",
            name="built_in_as",
            field=models.CharField(blank=True, default="", editable=False, max_length=100),
        ),
        migrations.RunPython(mark_built_in_tags, migrations.RunPython.noop),
    ]

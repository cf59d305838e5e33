import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("catalog", "0006_read_options_and_built_in_tags"),)

    operations = (
        migrations.CreateModel(
            name="ObservedName",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("key", models.CharField(max_length=32)),
                (
                    "use",
                    models.SmallIntegerField(
                        choices=[
                            (0, "Named"),
                            (1, "Written"),
                            (2, "Linked"),
                            (3, "Local"),
                            (4, "Renamed"),
                            (5, "Renamed To"),
                        ]
                    ),
                ),
                (
                    "names",
                    models.TextField(
                        blank=True, help_text="JSON: this name, and those it is related to."
                    ),
                ),
                (
                    "observation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="names",
                        to="catalog.observation",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["key", "use"], name="uses_of_name")],
            },
        ),
    )

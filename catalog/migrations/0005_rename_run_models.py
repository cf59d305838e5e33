"""Renames the models of runs, and their fields, in Python only. The database stays as it is."""

from typing import Any

from django.db import migrations, models


def renamed_model(old: str, new: str) -> list[Any]:
    return [
        migrations.RenameModel(old, new),
        migrations.AlterModelTable(new, f"catalog_{old.lower()}"),
    ]


def renamed_field(model: str, old: str, new: str, field: Any) -> list[Any]:
    return [migrations.RenameField(model, old, new), migrations.AlterField(model, new, field)]


def subject_key(**options: Any) -> Any:
    return models.ForeignKey(
        "catalog.eventsubject", models.CASCADE, db_column="reporter_id", **options
    )


def observation_key(**options: Any) -> Any:
    return models.ForeignKey(
        "catalog.observation", models.CASCADE, db_column="sighting_id", **options
    )


def facets(help_text: str) -> Any:
    return models.JSONField(db_column="facts", default=dict, help_text=help_text)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0004_built_in_types")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *renamed_model("Reporter", "EventSubject"),
                *renamed_model("Sighting", "Observation"),
                *renamed_model("Touch", "DatasetAccess"),
                migrations.RemoveConstraint("observation", "one_sighting"),
                migrations.RemoveConstraint("run", "one_run"),
                migrations.RemoveIndex("run", "runs_in_order"),
                *renamed_field(
                    "eventsubject",
                    "facts",
                    "facets",
                    facets("Of the job itself, each with its time."),
                ),
                *renamed_field(
                    "eventsubject",
                    "claimed",
                    "synced_version",
                    models.CharField(
                        blank=True,
                        db_column="claimed",
                        help_text="What it last committed.",
                        max_length=100,
                    ),
                ),
                *renamed_field(
                    "observation", "reporter", "subject", subject_key(related_name="observations")
                ),
                *renamed_field(
                    "observation", "seen", "lineage", models.JSONField(db_column="seen")
                ),
                *renamed_field(
                    "datasetaccess",
                    "sighting",
                    "observation",
                    observation_key(related_name="accesses"),
                ),
                *renamed_field(
                    "run", "reporter", "subject", subject_key(related_name="runs", db_index=False)
                ),
                *renamed_field(
                    "run", "sighting", "observation", observation_key(related_name="runs")
                ),
                *renamed_field(
                    "run",
                    "facts",
                    "facets",
                    facets("Each with its time, for events that are late."),
                ),
                migrations.AddConstraint(
                    "observation",
                    models.UniqueConstraint(fields=("subject", "digest"), name="one_sighting"),
                ),
                migrations.AddConstraint(
                    "run", models.UniqueConstraint(fields=("subject", "key"), name="one_run")
                ),
                migrations.AddIndex(
                    "run", models.Index(fields=["subject", "first_at"], name="runs_in_order")
                ),
            ]
        )
    ]

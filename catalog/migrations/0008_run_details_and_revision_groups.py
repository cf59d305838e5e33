import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("catalog", "0007_observed_names"),)

    operations = (
        migrations.CreateModel(
            name="RevisionGroup",
            fields=[
                (
                    "last",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="group",
                        serialize=False,
                        to="catalog.revision",
                    ),
                ),
                ("title", models.TextField()),
                (
                    "runs_before",
                    models.JSONField(help_text="What is needed to take its runs back."),
                ),
            ],
        ),
        migrations.AddField(
            model_name="eventsubject",
            name="details",
            field=models.JSONField(
                default=dict, help_text="As a run's, of events that have no run."
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="details",
            field=models.JSONField(
                default=dict, help_text="Statistics, tests and tags, with times."
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["subject", "last_at"], name="sightings_in_order"),
        ),
        migrations.AddField(
            model_name="revisiongroup",
            name="first",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="catalog.revision",
            ),
        ),
    )

"""Renames a model in Python only. The database stays as it is."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("lineage", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Delivery", "InboxEvent"),
                migrations.AlterModelTable("InboxEvent", "lineage_delivery"),
            ]
        )
    ]

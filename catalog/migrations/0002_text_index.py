from django.db import migrations

from catalog.database import text_index


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial")]
    operations = [migrations.RunPython(text_index.create, text_index.drop)]

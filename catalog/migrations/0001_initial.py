import catalog.vocabulary
import django.db.models.deletion
import django.db.models.functions.comparison
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Asset',
            fields=[
                ('id', models.BigAutoField(primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=500)),
                ('date', models.DateField(help_text='The business date.')),
                ('status', models.SmallIntegerField(choices=[(4, 'UploadingToAzureBlobStorage'), (5, 'RetryUploadToAzureStorage'), (1, 'LoadToAzureBlobStorage'), (7, 'ImportingInDataLake'), (2, 'MovedToDataLake'), (6, 'ImportingFromDataLake'), (3, 'ImportedFromDataLake'), (0, 'Error')], default=1)),
                ('source_path', models.TextField(blank=True)),
                ('notes', models.TextField(blank=True)),
                ('byte_size', models.BigIntegerField(null=True)),
                ('rows', models.BigIntegerField(null=True)),
                ('validation_errors', models.BigIntegerField(null=True)),
                ('is_encrypted', models.BooleanField(default=False)),
                ('updated_at', models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name='AtlasDefinition',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('body', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='Entity',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('twin', models.IntegerField()),
                ('parent', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
            ],
            options={
                'verbose_name_plural': 'entities',
            },
        ),
        migrations.CreateModel(
            name='OperationList',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fingerprint', models.CharField(max_length=64, unique=True)),
                ('operations', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='SearchText',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('words', models.TextField()),
                ('letters', models.IntegerField(help_text='How many letters and digits a name has.')),
                ('owners', models.TextField(help_text='The owners that a set of properties names, as JSON.')),
            ],
        ),
        migrations.CreateModel(
            name='SearchWord',
            fields=[
                ('word', models.CharField(max_length=40, primary_key=True, serialize=False)),
                ('length', models.SmallIntegerField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name='Source',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('kind', models.CharField(choices=[('files', 'Files'), ('list', 'List'), ('people', 'People'), ('program', 'Program')], default='files', max_length=20)),
                ('checked_at', models.DateTimeField(help_text='When it last spoke, even to say nothing new.')),
            ],
            options={
                'ordering': ('name',),
            },
        ),
        migrations.CreateModel(
            name='StorageUnit',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('description', models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name='Text',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('kind', models.SmallIntegerField(choices=[(0, 'Name'), (1, 'Entity Properties'), (2, 'Edge Properties')])),
                ('checksum', models.IntegerField(db_index=True)),
                ('value', models.TextField()),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='AssetPart',
            fields=[
                ('id', models.BigAutoField(primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=500)),
                ('byte_size', models.BigIntegerField(null=True)),
                ('asset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='catalog.asset')),
            ],
            options={
                'ordering': ('id',),
            },
        ),
        migrations.AddField(
            model_name='asset',
            name='entity',
            field=models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity'),
        ),
        migrations.CreateModel(
            name='EntityType',
            fields=[
                ('id', models.IntegerField(editable=False, primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=200, unique=True)),
                ('role', models.SmallIntegerField(choices=[(0, 'container'), (1, 'dataset'), (2, 'field'), (3, 'process'), (4, 'term')], help_text='Whatever lies below a process counts as process too.')),
                ('origin', models.CharField(choices=[('imported', 'Imported'), ('defined', 'Defined'), ('built in', 'Built In')], default='imported', max_length=10)),
                ('label', models.CharField(blank=True, max_length=200)),
                ('description', models.TextField(blank=True)),
                ('supertypes', models.ManyToManyField(blank=True, related_name='subtypes', to='catalog.entitytype')),
                ('table_type', models.ForeignKey(help_text='Shared by the database, table and column types that were made together.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='catalog.entitytype')),
            ],
            options={
                'ordering': ('name',),
            },
        ),
        migrations.CreateModel(
            name='AttributeDefinition',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('string', 'Line of text'), ('text', 'Long text'), ('int', 'Whole number'), ('float', 'Number'), ('boolean', 'Yes or no'), ('date', 'Date'), ('enum', 'One of a list'), ('array', 'Several values'), ('json', 'JSON'), ('link', 'Link')], default='string', max_length=10)),
                ('required', models.BooleanField(default=False)),
                ('options', models.JSONField(default=list, help_text='The values that an enum may have.')),
                ('label', models.CharField(blank=True, max_length=200)),
                ('description', models.TextField(blank=True)),
                ('shown', models.BooleanField(default=True)),
                ('filterable', models.BooleanField(default=False)),
                ('is_custom', models.BooleanField(default=False)),
                ('types', models.ManyToManyField(related_name='attributes', to='catalog.entitytype')),
            ],
            options={
                'ordering': ('id',),
            },
        ),
        migrations.CreateModel(
            name='ExternalId',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scheme', models.CharField(max_length=20)),
                ('key', models.TextField()),
                ('checksum', models.IntegerField(db_index=True)),
                ('entity', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
            ],
        ),
        migrations.CreateModel(
            name='Intake',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('assets', models.BigIntegerField(default=0)),
                ('byte_size', models.BigIntegerField(default=0)),
                ('deployed', models.JSONField(help_text="The table's shape at that time.", null=True)),
                ('deployed_at', models.DateTimeField(null=True)),
                ('entity', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
            ],
        ),
        migrations.CreateModel(
            name='Reporter',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=64, unique=True)),
                ('namespace', models.TextField()),
                ('name', models.TextField()),
                ('is_job', models.BooleanField()),
                ('facts', models.JSONField(default=dict, help_text='Of the job itself, each with its time.')),
                ('claimed', models.CharField(blank=True, help_text='What it last committed.', max_length=100)),
                ('entity', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
            ],
        ),
        migrations.CreateModel(
            name='Revision',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('key', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('author', models.CharField(max_length=200)),
                ('made_at', models.DateTimeField(auto_now_add=True)),
                ('summary', models.TextField(blank=True)),
                ('file_hash', models.CharField(blank=True, max_length=64)),
                ('counts', models.JSONField()),
                ('last_entity', models.IntegerField(help_text='The highest entity id once it was made.')),
                ('lineage', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('undoes', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('source', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='revisions', to='catalog.source')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Sighting',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
                ('seen', models.JSONField()),
                ('first_at', models.DateTimeField()),
                ('last_at', models.DateTimeField()),
                ('wrote_at', models.DateTimeField(help_text='The last of its runs that got that far.', null=True)),
                ('kept_first_at', models.DateTimeField(null=True)),
                ('kept_last_at', models.DateTimeField(null=True)),
                ('kept_wrote_at', models.DateTimeField(null=True)),
                ('operations', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, to='catalog.operationlist')),
                ('reporter', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sightings', to='catalog.reporter')),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(primary_key=True, serialize=False)),
                ('key', models.CharField(max_length=200)),
                ('facts', models.JSONField(default=dict, help_text='Each with its time, for events that are late.')),
                ('state', models.SmallIntegerField(choices=[(0, 'unknown'), (1, 'started'), (2, 'running'), (3, 'complete'), (4, 'aborted'), (5, 'failed')], default=catalog.vocabulary.RunState['UNKNOWN'])),
                ('state_at', models.DateTimeField(null=True)),
                ('first_at', models.DateTimeField()),
                ('last_at', models.DateTimeField()),
                ('error', models.TextField(blank=True)),
                ('parent_key', models.CharField(blank=True, max_length=200)),
                ('reporter', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='catalog.reporter')),
                ('sighting', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='catalog.sighting')),
            ],
        ),
        migrations.CreateModel(
            name='Redirect',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('new', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('old', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('since', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('until', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('source', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.source')),
            ],
        ),
        migrations.CreateModel(
            name='Tag',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('colour', models.CharField(choices=[('red', 'Red'), ('orange', 'Orange'), ('green', 'Green'), ('teal', 'Teal'), ('blue', 'Blue'), ('purple', 'Purple'), ('pink', 'Pink'), ('grey', 'Grey')], default='blue', max_length=10)),
                ('description', models.TextField(blank=True)),
                ('applies_to', models.ManyToManyField(blank=True, related_name='+', to='catalog.entitytype')),
                ('attributes', models.ManyToManyField(related_name='+', to='catalog.attributedefinition')),
                ('deleted_in', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('parent', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='catalog.tag')),
            ],
            options={
                'ordering': ('name',),
            },
        ),
        migrations.CreateModel(
            name='Block',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('reason', models.TextField(blank=True)),
                ('entity', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('origin', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('start', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('since', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('until', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('source', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.source')),
                ('tag', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='catalog.tag')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('propagates', models.BooleanField()),
                ('automatic', models.BooleanField(help_text='Set by a program, not provided by a user.')),
                ('valid_from', models.DateField(null=True)),
                ('valid_until', models.DateField(help_text='The last day on which it counts.', null=True)),
                ('attributes', models.JSONField(default=dict)),
                ('entity', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('since', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('until', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('source', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.source')),
                ('tag', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='catalog.tag')),
            ],
        ),
        migrations.AddField(
            model_name='entity',
            name='name',
            field=models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.text'),
        ),
        migrations.CreateModel(
            name='Edge',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('kind', models.SmallIntegerField(choices=[(0, 'direct'), (1, 'filter'), (2, 'maps_to'), (3, 'perspective'), (4, 'relation')])),
                ('complete', models.BooleanField(help_text='Its reader knew every column that is used.')),
                ('hidden', models.BooleanField(help_text='Denies this edge, whoever else claims it.')),
                ('end', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('start', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('via', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('since', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('until', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('source', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.source')),
                ('properties', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.text')),
            ],
        ),
        migrations.CreateModel(
            name='Claim',
            fields=[
                ('id', models.IntegerField(primary_key=True, serialize=False)),
                ('strength', models.SmallIntegerField(choices=[(0, 'refers'), (1, 'annotates'), (2, 'mentions'), (3, 'declares')])),
                ('entity', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('provider', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('type', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entitytype')),
                ('since', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('until', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.revision')),
                ('source', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.source')),
                ('properties', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.text')),
            ],
        ),
        migrations.CreateModel(
            name='Touch',
            fields=[
                ('id', models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reads', models.BooleanField()),
                ('writes', models.BooleanField()),
                ('drops', models.BooleanField()),
                ('entity', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='catalog.entity')),
                ('sighting', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='touches', to='catalog.sighting')),
            ],
        ),
        migrations.CreateModel(
            name='Provider',
            fields=[
                ('entity', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='+', serialize=False, to='catalog.entity')),
                ('storage_unit', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='providers', to='catalog.storageunit')),
            ],
        ),
        migrations.AddConstraint(
            model_name='asset',
            constraint=models.UniqueConstraint(fields=('entity', 'date', 'name'), name='one_asset'),
        ),
        migrations.AddIndex(
            model_name='externalid',
            index=models.Index(fields=['entity'], name='ids_of_entity'),
        ),
        migrations.AddConstraint(
            model_name='intake',
            constraint=models.UniqueConstraint(fields=('entity',), name='one_intake'),
        ),
        migrations.AddIndex(
            model_name='reporter',
            index=models.Index(fields=['entity'], name='reporters_of_entity'),
        ),
        migrations.AddConstraint(
            model_name='sighting',
            constraint=models.UniqueConstraint(fields=('reporter', 'digest'), name='one_sighting'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['reporter', 'first_at'], name='runs_in_order'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.UniqueConstraint(fields=('reporter', 'key'), name='one_run'),
        ),
        migrations.AddIndex(
            model_name='redirect',
            index=models.Index(fields=['old'], name='redirects_of_entity'),
        ),
        migrations.AddConstraint(
            model_name='tag',
            constraint=models.UniqueConstraint(condition=models.Q(('deleted_in', None)), fields=('name',), name='one_tag_of_a_name'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.UniqueConstraint(condition=models.Q(('until', None)), fields=('entity', 'tag', 'source'), name='one_open_assignment'),
        ),
        migrations.AddConstraint(
            model_name='entity',
            constraint=models.UniqueConstraint(fields=('parent', 'name', 'twin'), name='entity_identity'),
        ),
        migrations.AddConstraint(
            model_name='entity',
            constraint=models.UniqueConstraint(condition=models.Q(('parent', None)), fields=('name',), name='provider_identity'),
        ),
        migrations.AddIndex(
            model_name='edge',
            index=models.Index(condition=models.Q(('until', None), _negated=True), fields=['until'], name='ended_edges'),
        ),
        migrations.AddConstraint(
            model_name='edge',
            constraint=models.UniqueConstraint(models.F('source'), models.F('start'), models.F('end'), models.F('kind'), django.db.models.functions.comparison.Coalesce('via', 0, output_field=models.IntegerField()), condition=models.Q(('until', None)), name='one_open_edge'),
        ),
        migrations.AddIndex(
            model_name='claim',
            index=models.Index(fields=['entity'], name='claims_of_entity'),
        ),
        migrations.AddIndex(
            model_name='claim',
            index=models.Index(condition=models.Q(('until', None), _negated=True), fields=['until'], name='ended_claims'),
        ),
        migrations.AddConstraint(
            model_name='claim',
            constraint=models.UniqueConstraint(condition=models.Q(('until', None)), fields=('source', 'entity'), name='one_open_claim'),
        ),
        migrations.AddIndex(
            model_name='touch',
            index=models.Index(fields=['entity'], name='touches_of_entity'),
        ),
    ]

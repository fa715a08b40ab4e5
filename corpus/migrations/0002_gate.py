import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Evidence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=10)),
                ("value", models.TextField()),
            ],
        ),
        migrations.AlterModelManagers(
            name="sentence",
            managers=[
                ("unfiltered", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AlterModelManagers(
            name="sourceline",
            managers=[
                ("unfiltered", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="decision",
            name="text",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="document",
            name="consent_inherited",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="document",
            name="erasing",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="document",
            name="transcript",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="project",
            name="masking",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="project",
            name="personal_stamp",
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AddField(
            model_name="project",
            name="stored_format",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AlterField(
            model_name="project",
            name="stored_format",
            field=models.PositiveSmallIntegerField(default=2),
        ),
        migrations.AddField(
            model_name="project",
            name="withheld_stamp",
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AddField(
            model_name="sentence",
            name="anchor",
            field=models.IntegerField(null=True),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["transcript"], name="document_by_transcript"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["family"], name="document_by_family"),
        ),
        migrations.AddIndex(
            model_name="sentence",
            index=models.Index(fields=["anchor", "document"], name="sentence_by_anchor"),
        ),
        migrations.AddField(
            model_name="evidence",
            name="document",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evidence",
                to="corpus.document",
            ),
        ),
        migrations.AddConstraint(
            model_name="evidence",
            constraint=models.UniqueConstraint(fields=("document", "value"), name="evidence_once"),
        ),
    ]

import datetime

import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        ("llm_jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Backup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="experiment",
                        serialize=False,
                        to="llm_jobs.job",
                    ),
                ),
                ("preset", models.CharField(max_length=12)),
                ("design", models.JSONField()),
                ("digest", models.CharField(max_length=64)),
                ("results", models.JSONField(null=True)),
                ("study_open", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Training",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="training",
                        serialize=False,
                        to="llm_jobs.job",
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                ("method", models.CharField(max_length=10)),
                ("base", models.TextField(blank=True)),
                ("limit", models.PositiveIntegerField(default=0)),
                ("settings", models.JSONField()),
                ("documents", models.JSONField(default=list)),
                ("sentences", models.PositiveIntegerField(default=0)),
                ("stage", models.CharField(blank=True, max_length=10)),
                ("curve", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("imported_at", models.DateTimeField()),
                ("documents", models.JSONField()),
                ("sentences", models.PositiveIntegerField()),
                ("releases", models.JSONField(default=list)),
                ("lines", models.PositiveIntegerField(default=0)),
                ("done", models.BooleanField(default=False)),
                (
                    "erased_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="erasures", to="corpus.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("document", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("name", models.TextField()),
                ("spoken_text", models.TextField()),
                ("written_text", models.TextField()),
                ("labels", models.JSONField(null=True)),
                ("context", models.JSONField()),
                ("english", models.TextField(blank=True)),
                ("began_from", models.TextField(blank=True)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="evaluation.experiment"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=60)),
                ("published", models.BooleanField(default=False)),
                ("erased", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("options", models.JSONField(default=dict)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("files", models.JSONField(default=list)),
                ("documents", models.JSONField(default=list)),
                ("report", models.JSONField(default=dict)),
                (
                    "made_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="releases", to="corpus.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="experiment",
            name="release",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="experiments", to="evaluation.release"
            ),
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("figures", models.CharField(max_length=100)),
                ("language", models.CharField(max_length=10)),
                ("value", models.TextField(blank=True)),
                ("basis", models.CharField(blank=True, max_length=64)),
                ("made_at", models.DateTimeField(null=True)),
                ("took", models.DurationField(default=datetime.timedelta(0))),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="summary",
                        to="llm_jobs.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="summaries", to="corpus.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="System",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("copy", "Copy"),
                            ("reference", "Reference"),
                            ("drafter", "Drafter"),
                            ("upload", "Upload"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.TextField()),
                ("drafter", models.CharField(blank=True, max_length=70)),
                ("model", models.TextField(blank=True)),
                ("shots", models.PositiveSmallIntegerField(default=0)),
                ("examples", models.CharField(blank=True, max_length=10)),
                ("context_mode", models.CharField(blank=True, max_length=15)),
                ("seen_texts", models.PositiveIntegerField(default=0)),
                ("seen_documents", models.PositiveIntegerField(default=0)),
                ("tokens", models.PositiveBigIntegerField(null=True)),
                ("cost", models.PositiveBigIntegerField(null=True)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="systems", to="evaluation.experiment"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("written_text", models.TextField(blank=True)),
                ("labels", models.JSONField(null=True)),
                ("failure", models.TextField(blank=True)),
                ("rouge_l", models.FloatField()),
                ("translation", models.TextField(null=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="predictions", to="evaluation.item"
                    ),
                ),
                (
                    "system",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="evaluation.system",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("complete", models.JSONField()),
                ("fluent", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="votes",
                        to="evaluation.item",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(
                models.F("project"),
                django.db.models.functions.text.Lower("name"),
                condition=models.Q(("name", ""), _negated=True),
                name="release_name_unique",
            ),
        ),
        migrations.AddConstraint(
            model_name="summary",
            constraint=models.UniqueConstraint(fields=("project", "figures", "language"), name="summary_once"),
        ),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(fields=("system", "item"), name="prediction_once"),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(fields=("item", "rater"), name="vote_once"),
        ),
    ]

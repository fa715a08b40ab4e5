import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("draft", "Drafting"),
                            ("segment", "Segmenting"),
                            ("trial", "Prompt trial"),
                            ("video", "Reading subtitles"),
                            ("experiment", "Experiment"),
                            ("training", "Training"),
                            ("release", "Making a release"),
                            ("summary", "Working out figures"),
                        ],
                        default="draft",
                        max_length=12,
                    ),
                ),
                ("language", models.CharField(max_length=10)),
                ("drafter", models.CharField(blank=True, max_length=70)),
                ("model", models.TextField(blank=True)),
                ("context_mode", models.CharField(default="window", max_length=15)),
                ("concurrency", models.PositiveSmallIntegerField(default=8)),
                (
                    "scope",
                    models.CharField(
                        choices=[("missing", "Missing"), ("again", "Again"), ("failed", "Failed")],
                        default="missing",
                        max_length=8,
                    ),
                ),
                ("documents", models.JSONField(null=True)),
                ("then_draft", models.BooleanField(default=False)),
                ("details", models.JSONField(default=dict)),
                ("in_command", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "running"),
                            ("paused", "paused"),
                            ("stopped", "stopped"),
                            ("cancelled", "cancelled"),
                            ("done", "done"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("total", models.PositiveIntegerField(default=0)),
                ("succeeded", models.PositiveIntegerField(default=0)),
                ("failed", models.PositiveIntegerField(default=0)),
                ("worker", models.CharField(blank=True, max_length=32)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("claimed_at", models.DateTimeField(null=True)),
                ("tried_when_claimed", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="jobs", to="corpus.project"
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="NamedDrafter",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60, unique=True)),
                ("kind", models.CharField(max_length=20)),
                ("options", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="corpus.project",
                    ),
                ),
                ("budget", models.PositiveBigIntegerField(null=True)),
                ("committed", models.BigIntegerField(default=0)),
                ("masking", models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name="Video",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="video",
                        serialize=False,
                        to="llm_jobs.job",
                    ),
                ),
                ("name", models.TextField()),
                ("sha256", models.CharField(max_length=64)),
                ("file", models.TextField(blank=True)),
                ("sound", models.TextField(blank=True)),
                ("about", models.JSONField(default=dict)),
                ("area", models.JSONField(null=True)),
                ("band", models.JSONField(null=True)),
                ("frame", models.BinaryField(default=b"")),
                ("read_until_ms", models.PositiveIntegerField(default=0)),
                (
                    "document",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="video",
                        to="corpus.document",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="videos", to="corpus.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("drafter", models.CharField(max_length=70)),
                ("model", models.TextField()),
                ("prompt_version", models.PositiveIntegerField(null=True)),
                ("prompt_tokens", models.PositiveIntegerField(null=True)),
                ("cached_tokens", models.PositiveIntegerField(null=True)),
                ("completion_tokens", models.PositiveIntegerField(null=True)),
                ("cost", models.PositiveBigIntegerField(null=True)),
                ("latency_ms", models.PositiveIntegerField()),
                ("failure", models.TextField(blank=True)),
                ("digest", models.CharField(blank=True, max_length=32)),
                ("reply", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="calls", to="corpus.project"
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="corpus.sentence"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="calls", to="llm_jobs.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Prompt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField(null=True)),
                ("template", models.TextField()),
                ("shots", models.PositiveSmallIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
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
                        on_delete=django.db.models.deletion.PROTECT, related_name="prompts", to="corpus.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="prompt",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="llm_jobs.prompt"
            ),
        ),
        migrations.CreateModel(
            name="TrialAnswer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("messages", models.JSONField(default=list)),
                ("written_text", models.TextField(blank=True)),
                ("tags", models.JSONField(default=list)),
                ("failure", models.TextField(blank=True)),
                ("answered", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="trial_answers", to="llm_jobs.job"
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="llm_jobs.prompt"
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.sentence"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VideoLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start_ms", models.PositiveIntegerField()),
                ("end_ms", models.PositiveIntegerField()),
                ("text", models.TextField(blank=True)),
                ("confidence", models.FloatField()),
                ("picture", models.BinaryField()),
                (
                    "checked_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="lines", to="llm_jobs.video"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="prompt",
            constraint=models.UniqueConstraint(fields=("project", "version"), name="prompt_version_once"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind__in", ["draft", "segment"]), ("state", "running")),
                fields=("project",),
                name="one_job_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="video",
            constraint=models.UniqueConstraint(fields=("project", "sha256"), name="video_once"),
        ),
    ]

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
            name="DraftingNotice",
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
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Process",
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
                ("overlap", models.PositiveSmallIntegerField(null=True)),
                ("overlap_people", models.PositiveSmallIntegerField(default=2)),
                ("blind", models.PositiveSmallIntegerField(default=50)),
                ("second_round", models.PositiveSmallIntegerField(default=0)),
                ("spot_checks", models.PositiveSmallIntegerField(default=2)),
                ("drafts", models.BooleanField(default=True)),
                ("settled", models.PositiveIntegerField(default=0)),
                ("overlapped", models.PositiveIntegerField(default=0)),
                ("blinded", models.PositiveIntegerField(default=0)),
                ("checked", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Annotation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("draft", "draft"),
                            ("review", "review"),
                            ("proposal", "proposal"),
                            ("check", "second round"),
                            ("practice", "practice"),
                            ("verdict", "ruling"),
                        ],
                        max_length=8,
                    ),
                ),
                ("drafter", models.CharField(blank=True, max_length=70)),
                ("model", models.TextField(blank=True)),
                ("prompt_version", models.PositiveIntegerField(null=True)),
                ("context_cut", models.BooleanField(default=False)),
                ("file_name", models.TextField(blank=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("accepted", "accepted the draft"),
                            ("relabelled", "changed only the labels"),
                            ("rewritten", "corrected the rewrite"),
                        ],
                        max_length=10,
                    ),
                ),
                ("written_text", models.TextField()),
                ("labelled", models.BooleanField(default=True)),
                ("independent", models.BooleanField(default=False)),
                ("guideline_version", models.PositiveIntegerField(null=True)),
                ("questions", models.JSONField(default=list)),
                ("all_right", models.BooleanField(default=False)),
                ("spot_check", models.BooleanField(default=False)),
                ("seconds", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "asked_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="annotations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.annotation",
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="annotations", to="corpus.sentence"
                    ),
                ),
                (
                    "shown_draft",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.annotation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("number", "number"),
                            ("negation", "negation"),
                            ("name", "name or pronoun"),
                            ("borrowed", "text from a neighbour"),
                            ("labels", "labels and edits disagree"),
                        ],
                        max_length=10,
                    ),
                ),
                ("spoken", models.JSONField(null=True)),
                ("written", models.JSONField(null=True)),
                (
                    "annotation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="annotation.annotation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DrafterName",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=70)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="drafter_names",
                        to="corpus.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("filler", "only fillers or noise"),
                            ("incomplete", "incomplete"),
                            ("needs_context", "needs more context"),
                            ("too_short", "too short"),
                            ("context_only", "context only"),
                            ("sensitive", "sensitive"),
                        ],
                        max_length=15,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lifted_at", models.DateTimeField(null=True)),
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
                    "lifted_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="exclusions", to="corpus.sentence"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("labels", "unsure of the labels"),
                            ("rewrite", "unsure of the rewrite"),
                            ("transcript", "the transcript is unclear"),
                            ("guideline", "the guideline does not cover it"),
                            ("other", "something else"),
                        ],
                        default="other",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "closed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "raised_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="flags", to="corpus.sentence"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "flag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="comments", to="annotation.flag"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Gold",
            fields=[
                (
                    "sentence",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="gold",
                        serialize=False,
                        to="corpus.sentence",
                    ),
                ),
                ("explanation", models.TextField(blank=True)),
                (
                    "chosen_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.PositiveIntegerField(null=True)),
                ("end", models.PositiveIntegerField(null=True)),
                ("note", models.TextField(blank=True)),
                (
                    "annotation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="marks", to="annotation.annotation"
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="corpus.label"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("mention", models.BooleanField(default=False)),
                (
                    "flag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notices", to="annotation.flag"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reopening",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reopenings", to="corpus.sentence"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Repair",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("old_speaker", models.TextField(blank=True)),
                ("proofreading", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                ("new", models.ManyToManyField(related_name="+", to="corpus.sentence")),
                ("old", models.ManyToManyField(related_name="+", to="corpus.sentence")),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("settled", models.BooleanField(default=False)),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="corpus.document"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SentenceState",
            fields=[
                (
                    "sentence",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="state",
                        serialize=False,
                        to="corpus.sentence",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "to review"),
                            ("flagged", "in discussion"),
                            ("checking", "awaits the second round"),
                            ("disputed", "reviews differ"),
                            ("excluded", "excluded"),
                            ("final", "final"),
                        ],
                        default="open",
                        max_length=8,
                    ),
                ),
                ("wanted", models.PositiveSmallIntegerField(default=1)),
                ("passes", models.PositiveSmallIntegerField(default=0)),
                ("blind", models.BooleanField(default=False)),
                ("second_round", models.BooleanField(default=False)),
                ("unveiled", models.BooleanField(default=False)),
                ("hidden_again_at", models.DateTimeField(null=True)),
                ("label_dispute", models.BooleanField(default=False)),
                ("since", models.PositiveBigIntegerField(default=0)),
                ("draft_failure", models.TextField(blank=True)),
                ("draft_job", models.PositiveBigIntegerField(default=0)),
                (
                    "draft",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.annotation",
                    ),
                ),
                (
                    "exclusion",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.exclusion",
                    ),
                ),
                (
                    "final",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.annotation",
                    ),
                ),
                (
                    "flag",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="annotation.flag"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="corpus.project",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="states", to="annotation.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fill",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slot", models.PositiveBigIntegerField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "state",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fills",
                        to="annotation.sentencestate",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Skip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="skips", to="annotation.sentencestate"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Slot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("extra", models.BooleanField(default=False)),
                ("second_round", models.BooleanField(default=False)),
                ("expires_at", models.DateTimeField(null=True)),
                ("done", models.BooleanField(default=False)),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "holder",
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
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="corpus.project",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="slots", to="annotation.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("choices", models.JSONField(default=dict)),
                ("report", models.JSONField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.project"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("data", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="annotation.upload"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="annotation",
            index=models.Index(fields=["author", "sentence"], name="annotation_by_author"),
        ),
        migrations.AddConstraint(
            model_name="annotation",
            constraint=models.CheckConstraint(
                condition=models.Q(("written_text", ""), _negated=True), name="rewrite_not_empty"
            ),
        ),
        migrations.AddConstraint(
            model_name="annotation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("author__isnull", False), ("drafter", ""), models.Q(("kind", "draft"), _negated=True)),
                    models.Q(
                        ("author__isnull", True),
                        ("kind__in", ["draft", "verdict"]),
                        models.Q(("drafter", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="one_author_that_fits_the_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="draftername",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="drafter_name_once"),
        ),
        migrations.AddConstraint(
            model_name="flag",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)), fields=("sentence",), name="one_open_flag"
            ),
        ),
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(fields=["label", "annotation"], name="mark_by_label"),
        ),
        migrations.AddConstraint(
            model_name="mark",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("end__isnull", True), ("start__isnull", True)),
                    models.Q(("end__isnull", False), ("start__isnull", False), ("start__lte", models.F("end"))),
                    _connector="OR",
                ),
                name="span_in_order",
            ),
        ),
        migrations.AddIndex(
            model_name="sentencestate",
            index=models.Index(fields=["project", "status"], name="state_by_status"),
        ),
        migrations.AddIndex(
            model_name="sentencestate",
            index=models.Index(
                condition=models.Q(("draft_failure", ""), _negated=True),
                fields=["project", "sentence"],
                name="state_failed",
            ),
        ),
        migrations.AddConstraint(
            model_name="sentencestate",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("exclusion", None), ("final__isnull", False), ("flag", None), ("status", "final")),
                    models.Q(models.Q(("status", "final"), _negated=True), ("final", None)),
                    _connector="OR",
                ),
                name="final_only_when_nothing_suspends_it",
            ),
        ),
        migrations.AddConstraint(
            model_name="fill",
            constraint=models.UniqueConstraint(fields=("state", "user"), name="fill_once"),
        ),
        migrations.AddConstraint(
            model_name="skip",
            constraint=models.UniqueConstraint(fields=("state", "user"), name="skip_once"),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(condition=models.Q(("done", False)), fields=["project", "id"], name="slot_queue"),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(
                condition=models.Q(("done", False)), fields=["project", "holder", "id"], name="slot_held"
            ),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(
                condition=models.Q(("done", False)), fields=["project", "assignee", "id"], name="slot_assigned"
            ),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(
                condition=models.Q(("done", False), ("extra", True)), fields=["project", "id"], name="slot_overlap"
            ),
        ),
    ]

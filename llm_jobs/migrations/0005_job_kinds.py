from typing import Any

from django.db import migrations, models


def mark_exclusive(apps: Any, _schema_editor: Any) -> None:
    apps.get_model("llm_jobs", "Job").objects.filter(kind__in=["draft", "segment"]).update(exclusive=True)


class Migration(migrations.Migration):
    dependencies = [("llm_jobs", "0004_plain_names")]

    operations = [
        migrations.RemoveConstraint("job", "one_job_at_a_time"),
        migrations.AlterField("job", "kind", models.CharField(max_length=40)),
        migrations.AddField("job", "exclusive", models.BooleanField(default=False)),
        migrations.AddConstraint(
            "job",
            models.UniqueConstraint(
                condition=models.Q(exclusive=True, state="running"), fields=("project",), name="one_job_at_a_time"
            ),
        ),
        migrations.RunPython(mark_exclusive, migrations.RunPython.noop),
    ]

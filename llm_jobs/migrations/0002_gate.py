from typing import Any

from django.db import migrations


def move_masking(apps: Any, _editor: object) -> None:
    unmasked = apps.get_model("llm_jobs", "Policy").objects.filter(masking=False).values("project")
    apps.get_model("corpus", "Project").objects.filter(pk__in=unmasked).update(masking=False)


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_gate"),
        ("llm_jobs", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(move_masking, migrations.RunPython.noop),
        migrations.RemoveField(
            model_name="policy",
            name="masking",
        ),
    ]

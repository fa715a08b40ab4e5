from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def turn_off(apps: Apps, _schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A project gets its settings when they are first read, so one that has none yet would get the new default."""
    review_settings = apps.get_model("annotation", "ReviewSettings")
    for project_id in apps.get_model("corpus", "Project").objects.values_list("pk", flat=True):
        review_settings.objects.update_or_create(project_id=project_id, defaults={"settle_by_rule": False})


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0011_settlements"),
    ]

    operations = [
        migrations.RunPython(turn_off, migrations.RunPython.noop),
    ]

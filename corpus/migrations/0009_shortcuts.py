from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0008_glossary_stamp"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="shortcuts",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddIndex(
            model_name="sentence",
            index=models.Index(
                models.Func("spoken_text", output_field=models.TextField(), template="SUBSTR(%(expressions)s, 1, 16)"),
                name="sentence_by_opening",
            ),
        ),
    ]

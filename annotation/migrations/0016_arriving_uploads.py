from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0015_learning"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="arriving",
            field=models.BooleanField(default=False),
        ),
    ]

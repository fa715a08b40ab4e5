from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_plain_names")]

    operations = [migrations.AlterField("alert", "kind", models.CharField(max_length=40))]

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("llm_jobs", "0003_job_delays")]

    operations = [
        migrations.RenameModel("Policy", "LlmSettings"),
        migrations.RenameField("trialanswer", "tags", "labels"),
    ]

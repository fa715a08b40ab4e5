from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("corpus", "0002_gate")]

    operations = [
        migrations.RenameModel("Attempt", "LoginAttempt"),
        migrations.RenameModel("Decision", "PrivacyDecision"),
        migrations.RenameField("sentence", "side", "split"),
        migrations.RenameField("sentence", "side_given", "split_given"),
        migrations.RenameField("sentence", "given", "imported_fields"),
    ]

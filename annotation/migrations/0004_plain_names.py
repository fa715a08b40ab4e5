from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_following")]

    operations = [
        migrations.RenameModel("Fill", "ReviewPass"),
        migrations.RenameModel("Mark", "AnnotationLabel"),
        migrations.RenameModel("Process", "ReviewSettings"),
        migrations.RenameField("reviewsettings", "settled", "planned"),
        migrations.RenameField("run", "settled", "planned"),
        migrations.RenameField("sentencestate", "unveiled", "peers_revealed"),
        migrations.RenameField("sentencestate", "since", "set_aside_up_to"),
        migrations.AlterField(
            "reviewpass",
            "state",
            models.ForeignKey("annotation.sentencestate", models.CASCADE, related_name="review_passes", db_index=False),
        ),
        migrations.AlterField(
            "annotationlabel",
            "annotation",
            models.ForeignKey("annotation.annotation", models.CASCADE, related_name="labels"),
        ),
    ]

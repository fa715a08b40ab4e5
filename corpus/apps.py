from django.apps import AppConfig
from django.utils.translation import gettext

from corpus import language


class CorpusConfig(AppConfig):
    name = "corpus"

    def ready(self) -> None:
        language.translator = gettext

"""The app's configuration. It gives Django's translator to the text logic, which may not import Django."""

from django.apps import AppConfig
from django.utils.translation import gettext

from corpus.base import i18n


class CorpusConfig(AppConfig):
    name = "corpus"

    def ready(self) -> None:
        i18n.translator = gettext

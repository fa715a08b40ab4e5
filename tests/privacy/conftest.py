import pytest
from django.test import Client

from corpus.accounts import tokens


@pytest.fixture
def api():
    def client_of(user):
        return Client(HTTP_HOST="127.0.0.1", HTTP_AUTHORIZATION=f"Bearer {tokens.issue(user, 'test')}")

    return client_of

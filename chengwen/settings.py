"""Settings come from the environment, or from .env in the data folder. docs/setup.md lists them."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from chengwen.home import data_folder, load_env_file, private_file, secret_key

HOME = data_folder()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
load_env_file(HOME / ".env")


def _setting(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def _llm_options(options: tuple[str, ...], kind: type | tuple[type, ...], what: str) -> dict[str, Any]:
    values = {}
    for option in options:
        if text := _setting(name := f"CHENGWEN_LLM_{option.upper()}"):
            with suppress(ValueError):
                values[option] = json.loads(text)
            if not isinstance(values.get(option), kind):
                raise ImproperlyConfigured(f"{name} must be {what}.")
    return values


PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
RELEASES_DIR = HOME / "releases"
MODELS_DIR = HOME / "models"
MEDIA_DIR = HOME / "media"

DEBUG = _setting("CHENGWEN_DEBUG") == "1"
SECRET_KEY = secret_key(HOME)

CHENGWEN_URL = _setting("CHENGWEN_URL").rstrip("/")
_site = urlsplit(CHENGWEN_URL)
if CHENGWEN_URL and (_site.scheme not in ("http", "https") or not _site.hostname or _site.path):
    raise ImproperlyConfigured("CHENGWEN_URL must look like http://name:8000, with no path.")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [_site.hostname])]
CSRF_TRUSTED_ORIGINS = [CHENGWEN_URL] if CHENGWEN_URL else []
CSRF_FAILURE_VIEW = "chengwen.server.middleware.refuse_forgery"
HTTPS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _site.scheme == "https"
# It binds every port of the host, which may serve other things without HTTPS, so it is kept short.
SECURE_HSTS_SECONDS = 3600 * HTTPS
# These two ask to bind the host's subdomains too, and for good, which is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# `serve` fills these in: the address that it has on the network, and where commands can look it up.
NETWORK_ADDRESS = ""
ADDRESS_FILE = HOME / "address"

if _setting("DATABASE_URL"):
    _database = environ.Env.db_url_config(_setting("DATABASE_URL"))
    if _database.get("ENGINE") != "django.db.backends.postgresql":
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name.")
else:
    _database = {
        "ENGINE": "chengwen.storage.sqlite",
        "NAME": private_file(HOME / "chengwen.sqlite3"),
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": "PRAGMA journal_mode=WAL"},
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = _setting("CELERY_BROKER_URL")
if CELERY_BROKER_URL and not CELERY_BROKER_URL.startswith(("redis://", "rediss://")):
    raise ImproperlyConfigured("CELERY_BROKER_URL must look like redis://host:6379/0.")
JOB_DISPATCHER = "chengwen.celery.send" if CELERY_BROKER_URL else "llm_jobs.engine.runner.on_a_thread"
JOB_KINDS = {
    "draft": "llm_jobs.drafting.drafting_job",
    "segment": "llm_jobs.segmenting",
    "trial": "llm_jobs.drafting.trials",
    "video": "llm_jobs.video.video_job",
    "experiment": "evaluation.experiments.experiment_job",
    "training": "evaluation.training.training_job",
    "release": "evaluation.releases.release_job",
    "summary": "evaluation.dashboards.figures",
}
DRAFTER_KINDS = {
    "llm": "llm_jobs.drafters.endpoint.Endpoint",
    "rules": "llm_jobs.drafters.rules.RulesDrafter",
    "causal": "llm_jobs.drafters.causal.CausalModel",
    "seq2seq": "llm_jobs.drafters.seq2seq.Seq2SeqDrafter",
    "tagger": "evaluation.training.tagger.TaggerDrafter",
}
MEDIA_IMPORTERS = ["llm_jobs.video.importer.VideoImporter"]
BLEURT = _setting("CHENGWEN_BLEURT")
CURRENCY = _setting("CHENGWEN_CURRENCY", "¥")

# The options of the drafter named llm; empty if it is not set up.
LLM: dict[str, Any] = {}
if _setting("CHENGWEN_LLM_API_KEY") or _setting("CHENGWEN_LLM_BASE_URL"):
    LLM = {
        "base_url": _setting("CHENGWEN_LLM_BASE_URL", "https://api.deepseek.com"),
        "api_key": _setting("CHENGWEN_LLM_API_KEY"),
        "key_variable": "CHENGWEN_LLM_API_KEY",
        "model": _setting("CHENGWEN_LLM_MODEL", "deepseek-flash"),
        **_llm_options(("timeout", "price_in", "price_cached", "price_out"), (int, float), "a number"),
        **_llm_options(("context_tokens", "max_tokens", "max_concurrency"), int, "a whole number"),
        **_llm_options(("extra_body",), dict, "a JSON object"),
    }

INSTALLED_APPS = [
    "chengwen",
    "evaluation",
    "llm_jobs",
    "annotation",
    "corpus",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
]
MIDDLEWARE = [
    *["chengwen.server.middleware.behind_https"] * HTTPS,
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "chengwen.server.middleware.guard_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "chengwen.server.middleware.FullDisk",
]
ROOT_URLCONF = "chengwen.urls"
WSGI_APPLICATION = "chengwen.wsgi.application"
TEST_RUNNER = "tests.runner.PytestRunner"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "corpus.accounts.access.roles",
            ],
            "builtins": ["django.templatetags.i18n", "annotation.templatetags.annotations"],
        },
    }
]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["chengwen.api.plumbing.Bearer"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Chengwen",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "corpus.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # a preview sends the choices for 50 files at once

LANGUAGE_CODE = "en"
LANGUAGES = [("zh-hans", "中文"), ("en", "English")]
LOCALE_PATHS = [PACKAGE / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "discreet": {"class": "chengwen.server.logs.Discreet", "format": "%(asctime)s %(levelname)s %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Its warnings quote addresses, and a one-time link is a secret.
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

"""Settings come from the environment, or from .env in the data folder. docs/setup.md lists them."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from chengwen.data_folder import find_data_folder, load_env_file, private_file, secret_key

HOME = find_data_folder()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
load_env_file(HOME / ".env")


def _setting(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def _json_options(
    prefix: str, options: tuple[str, ...], value_type: type | tuple[type, ...], type_name: str
) -> dict[str, Any]:
    """Those of the options that are set. Each is JSON, in a variable such as CHENGWEN_LLM_TIMEOUT."""
    values = {}
    for option in options:
        variable = f"CHENGWEN_{prefix}_{option.upper()}"
        text = _setting(variable)
        if not text:
            continue
        with suppress(ValueError):
            values[option] = json.loads(text)
        if not isinstance(values.get(option), value_type):
            raise ImproperlyConfigured(f"{variable} must be {type_name}.")
    return values


PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
RELEASES_DIR = HOME / "releases"
MODELS_DIR = HOME / "models"
MEDIA_DIR = HOME / "media"
KEYS_DIR = HOME / "keys"

DEBUG = _setting("CHENGWEN_DEBUG") == "1"
SECRET_KEY = secret_key(HOME)

CHENGWEN_URL = _setting("CHENGWEN_URL").rstrip("/")
_site = urlsplit(CHENGWEN_URL)
if CHENGWEN_URL and (_site.scheme not in ("http", "https") or not _site.hostname or _site.path):
    raise ImproperlyConfigured("CHENGWEN_URL must look like http://name:8000, with no path.")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if _site.hostname:
    ALLOWED_HOSTS.append(_site.hostname)
CSRF_TRUSTED_ORIGINS = [CHENGWEN_URL] if CHENGWEN_URL else []
CSRF_FAILURE_VIEW = "chengwen.server.views.csrf_failure"
HTTPS = _site.scheme == "https"
SESSION_COOKIE_SECURE = HTTPS
CSRF_COOKIE_SECURE = HTTPS
SECURE_SSL_REDIRECT = HTTPS
# HSTS applies to every port of the host, which may serve other things without HTTPS, so it is kept short.
SECURE_HSTS_SECONDS = 3600 if HTTPS else 0
# These two ask for HSTS on subdomains and for preloading, which only the domain's owner should decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# `serve` sets its address on the network here, and writes it to the file, where other commands look it up.
NETWORK_ADDRESS = ""
ADDRESS_FILE = HOME / "address"
# Signing in without a password. Only `demo` sets it, so that no variable can turn it on for `serve`.
DEMO = False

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
JOB_DISPATCHER = "chengwen.celery.send" if CELERY_BROKER_URL else "llm_jobs.engine.dispatching.on_a_thread"
# Each is a subclass of llm_jobs.engine.kinds.JobKind. Jobs are stored under these names.
JOB_KINDS = {
    "draft": "llm_jobs.drafting.drafting_job.DraftingJob",
    "ahead": "llm_jobs.drafting.ahead_job.AheadJob",
    "segment": "llm_jobs.segmenting.SegmentingJob",
    "summarise": "llm_jobs.drafting.summarising.SummarisingJob",
    "topics": "llm_jobs.drafting.topics_job.TopicsJob",
    "trial": "llm_jobs.drafting.trials.TrialJob",
    "video": "llm_jobs.recordings.jobs.SubtitlesJob",
    "transcribe": "llm_jobs.recordings.jobs.TranscriptionJob",
    "timing": "llm_jobs.speech.timing_job.TimingJob",
    "experiment": "evaluation.experiments.experiment_job.ExperimentJob",
    "training": "evaluation.training.training_job.TrainingJob",
    "retraining": "evaluation.training.retraining_job.RetrainingJob",
    "release": "evaluation.releases.release_job.ReleaseJob",
    "summary": "evaluation.dashboards.summary_job.SummaryJob",
}
# Drafters that need no setting up, by the name that users choose. Each class has `draft` and `description`.
BUILT_IN_DRAFTERS = {
    "rules": "llm_jobs.drafters.rules.RulesDrafter",
}
# The classes behind the drafters that an operator adds or trains. Each is made from a DrafterConfig.
DRAFTER_KINDS = {
    "llm": "llm_jobs.drafters.endpoint.Endpoint",
    "causal": "llm_jobs.drafters.causal.CausalModel",
    "seq2seq": "llm_jobs.drafters.seq2seq.Seq2SeqDrafter",
    "tagger": "evaluation.training.tagger.TaggerDrafter",
}
MEDIA_IMPORTERS = ["llm_jobs.recordings.importer.RecordingImporter"]
RECORDING_ATTACHER = "llm_jobs.recordings.timing.attach_and_time"
# Each is called with the project, once a change in what it withholds is committed.
AFTER_WITHHOLDING = ["evaluation.training.retrained_drafters.forget_withheld"]
BLEURT = _setting("CHENGWEN_BLEURT")
CURRENCY = _setting("CHENGWEN_CURRENCY", "¥")

_models_page = _setting("CHENGWEN_MODELS_PAGE", "1")
if _models_page not in ("0", "1"):
    raise ImproperlyConfigured("CHENGWEN_MODELS_PAGE must be 0 (off) or 1 (on).")
MODELS_PAGE = _models_page == "1"

# The options of the drafter named llm; empty if it is not set up.
LLM: dict[str, Any] = {}
if _setting("CHENGWEN_LLM_API_KEY") or _setting("CHENGWEN_LLM_BASE_URL"):
    LLM = {
        "base_url": _setting("CHENGWEN_LLM_BASE_URL", "https://api.deepseek.com"),
        "api_key": _setting("CHENGWEN_LLM_API_KEY"),
        "key_variable": "CHENGWEN_LLM_API_KEY",
        "model": _setting("CHENGWEN_LLM_MODEL", "deepseek-flash"),
        **_json_options("LLM", ("timeout", "price_in", "price_cached", "price_out"), (int, float), "a number"),
        **_json_options("LLM", ("context_tokens", "max_tokens", "max_concurrency"), int, "a whole number"),
        **_json_options("LLM", ("extra_body",), dict, "a JSON object"),
    }

# The options of the speech recogniser named asr; empty if it is not set up. Without an address it runs here.
ASR: dict[str, Any] = {}
if _setting("CHENGWEN_ASR_MODEL") or _setting("CHENGWEN_ASR_BASE_URL"):
    ASR = {
        "base_url": _setting("CHENGWEN_ASR_BASE_URL"),
        "api_key": _setting("CHENGWEN_ASR_API_KEY"),
        "key_variable": "CHENGWEN_ASR_API_KEY",
        "model": _setting("CHENGWEN_ASR_MODEL"),
        **_json_options("ASR", ("timeout", "price"), (int, float), "a number"),
        **_json_options("ASR", ("max_concurrency",), int, "a whole number"),
        **_json_options("ASR", ("extra_body",), dict, "a JSON object"),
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
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "chengwen.server.middleware.security_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "chengwen.server.middleware.htmx_unauthorized",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "chengwen.server.middleware.FullDiskMiddleware",
]
if HTTPS:
    MIDDLEWARE.insert(0, "chengwen.server.middleware.assume_https")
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
                "chengwen.demo.switching.sample_roles",
                "corpus.accounts.access.role_flags",
                "llm_jobs.web.context_processors.models_page",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "annotation.templatetags.annotations",
                "annotation.templatetags.fixed",
                "annotation.templatetags.shortcuts",
                "chengwen.templatetags.design",
            ],
        },
    }
]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["chengwen.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "chengwen.api.openapi.PageNamingSchema",
    "DEFAULT_PAGINATION_CLASS": "chengwen.api.pagination.IdCursorPagination",
    "EXCEPTION_HANDLER": "chengwen.api.errors.exception_handler",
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
LOGIN_URL = "login"
LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # a preview sends the choices for 50 files at once

LANGUAGE_CODE = "en"
LANGUAGES = [("zh-hans", "中文"), ("en", "English")]
LOCALE_PATHS = [PACKAGE / "locale"]
FORMAT_MODULE_PATH = "chengwen.formats"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacting": {
            "class": "chengwen.server.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacting"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Its warnings quote addresses, and a one-time link is a secret.
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

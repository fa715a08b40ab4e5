"""The WSGI application. Without a Celery broker, the process that loads it also runs the jobs."""

from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.utils.module_loading import import_string

from chengwen import process

process.default_to_own_settings()
process.collect_garbage_less_often()
with process.loading_code():
    application = get_wsgi_application()
    import_module(settings.ROOT_URLCONF)  # with all the views, so that the first request does not wait for them

if not settings.CELERY_BROKER_URL:
    # Imported by name, because its models can be loaded only now that Django is set up.
    import_string("llm_jobs.engine.dispatching.watch")()

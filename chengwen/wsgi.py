import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chengwen.settings")
application = get_wsgi_application()
if not settings.CELERY_BROKER_URL:
    # By name, because its models can be loaded only now that Django is set up.
    import_string("llm_jobs.engine.runner.watch")()

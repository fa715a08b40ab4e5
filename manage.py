#!/usr/bin/env python
"""Django's own commands. Users run `chengwen`, which also makes and migrates the data folder."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chengwen.settings")
    execute_from_command_line(sys.argv)

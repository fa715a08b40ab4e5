#!/usr/bin/env python
"""Django's own commands. Users run `chengwen`, which also makes and migrates the data folder."""

import sys

from django.core.management import execute_from_command_line

from chengwen import process

if __name__ == "__main__":
    process.default_to_own_settings()
    process.collect_garbage_less_often()
    execute_from_command_line(sys.argv)

"""`python -m chengwen` is the `chengwen` command."""

from chengwen.cli import main

main()

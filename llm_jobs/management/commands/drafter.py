from argparse import ArgumentParser
from typing import Any

from corpus.management import base
from llm_jobs.drafters import providers, registry
from llm_jobs.drafting import connection_test
from llm_jobs.management import endpoint_flags

LIMITS = ("context_tokens", "max_tokens")
PRICES = {"price_in": "input", "price_cached": "cached input", "price_out": "output"}


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = endpoint_flags.add_parser(actions, "drafter")
        add.add_argument("--preset", choices=list(providers.PRESETS), help="the provider's address and options")
        for name, what in PRICES.items():
            add.add_argument(f"--{name.replace('_', '-')}", type=float, help=f"the price of a million {what} tokens")
        add.add_argument("--context-tokens", type=int, help="the model's window; default 32000")
        add.add_argument("--max-tokens", type=int, help="the maximum reply length")
        actions.add_parser("test", help="draft one sample sentence").add_argument("name")
        remove = actions.add_parser("remove", help="remove a drafter, and its trained model; its drafts stay")
        remove.add_argument("name")
        actions.add_parser("list", help="list the drafters, the default first")

    def handle(self, action: str, **options: Any) -> None:
        if action == "add" and options["local"]:
            config = registry.add_local(options["name"], options["local"], options, options["replace"])
            self.say(endpoint_flags.added(config))
        elif action == "add":
            flags = {name: options[name] for name in (*endpoint_flags.OPTIONS, *LIMITS, *PRICES)}
            config = registry.add_endpoint(options["name"], options["preset"], flags, options["replace"])
            self.say(endpoint_flags.added(config))
        elif action == "test":
            self.stdout.write(connection_test.draft_sample(registry.find(options["name"], prompted=True)))
        elif action == "remove":
            registry.remove(options["name"])
        else:
            for config in registry.all_configs():
                self.stdout.write(endpoint_flags.listed(config))

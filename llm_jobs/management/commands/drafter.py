import json
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from corpus.management import base
from llm_jobs.drafters import providers, registry
from llm_jobs.drafting import connection_test

OPTIONS = ("base_url", "model", "key_variable", "timeout", "extra_body")
LIMITS = ("context_tokens", "max_tokens", "max_concurrency")
PRICES = {"price_in": "input", "price_cached": "cached input", "price_out": "output"}


def json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise ArgumentTypeError("must be a JSON object")
    return value


class Command(base.Command):
    help = "Add, test, list or remove drafters."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        # Without this, `--key SECRET` would be taken for --key-env, and stored.
        add = actions.add_parser("add", help="add an OpenAI-compatible endpoint, or a local model", allow_abbrev=False)
        add.add_argument("name")
        add.add_argument("--preset", choices=list(providers.PRESETS), help="the provider's address and options")
        add.add_argument("--url", "--base-url", dest="base_url")
        add.add_argument("--model")
        add.add_argument("--local", metavar="MODEL", help="a transformers model to run here: a hub name or a folder")
        add.add_argument("--trust-remote-code", action="store_true", help="run the local model's own code")
        add.add_argument("--key-env", dest="key_variable", help="the variable that holds the key")
        for name, what in PRICES.items():
            add.add_argument(f"--{name.replace('_', '-')}", type=float, help=f"the price of a million {what} tokens")
        add.add_argument("--context-tokens", type=int, help="the model's window; default 32000")
        add.add_argument("--max-tokens", type=int, help="the maximum reply length")
        add.add_argument("--max-concurrency", type=int, help="the limit on concurrent calls, for any job")
        add.add_argument("--timeout", type=float, help="seconds for a whole call; default 120")
        add.add_argument("--extra-body", type=json_object, help="JSON to add to each request; null drops a default")
        add.add_argument("--replace", action="store_true", help="replace a drafter of this name")
        actions.add_parser("test", help="draft one sample sentence").add_argument("name")
        remove = actions.add_parser("remove", help="remove a drafter, and its trained model; its drafts stay")
        remove.add_argument("name")
        actions.add_parser("list", help="list the drafters, the default first")

    def handle(self, action: str, **options: Any) -> None:
        if action == "add" and options["local"]:
            config = registry.add_local(options["name"], options["local"], options, options["replace"])
            self.say(f"Added {config.name}.")
        elif action == "add":
            flags = {name: options[name] for name in (*OPTIONS, *LIMITS, *PRICES)}
            config = registry.add_endpoint(options["name"], options["preset"], flags, options["replace"])
            self.say(f"Added {config.name}. Its key, if it needs one, is read from {config.key_variable}.")
        elif action == "test":
            self.stdout.write(connection_test.draft_sample(registry.find(options["name"], prompted=True)))
        elif action == "remove":
            registry.remove(options["name"])
        else:
            for config in registry.all_configs():
                key_state = "set" if config.api_key else "not set"
                key = f"{config.key_variable} ({key_state})" if config.key_variable else ""
                self.stdout.write("\t".join([config.name, config.model, config.host, key]).rstrip())

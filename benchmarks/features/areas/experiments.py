"""Scoring, experiments and training."""

from benchmarks.features.areas.releases import first_release
from benchmarks.features.bench import Bench
from benchmarks.features.feature import Area, Way
from benchmarks.features.forms import fields_of
from benchmarks.installation import HTMX

AREA = Area("Experiments")
SCORED = "evaluation_experiment where results is not null"
TRAINED = "evaluation_training where sentences > 0"


def sample(bench: Bench) -> int:
    return bench.size // 40


@AREA.add("scoring a fifth", Way.COMMAND, "score")
def score(bench: Bench) -> None:
    finals = list(bench.texts.finals(bench.size // 5))
    gold = bench.jsonl(finals)
    predictions = bench.jsonl(row | {"written_text": row["spoken_text"][1:]} for row in finals)
    with bench.timed():
        output = bench.command("score", gold, predictions, "--json")
    assert f'"n": {len(finals)}' in output


@AREA.add("rules and a model, on a fortieth", Way.PAGE, "POST experiments/", job="experiment", needs=first_release)
def experiment(bench: Bench) -> None:
    design = {"preset": "systems", "drafter": ["rules", "llm"], "sample": sample(bench), "seed": 1}
    with bench.adding(SCORED, 1), bench.timed():
        bench.post("experiments/", design | {"release": bench.names["release"]}, headers=HTMX)
    bench.names |= {"experiment": bench.newest("llm_jobs_job"), "system": bench.newest("evaluation_system")}


@AREA.add("rules and a model, on a fortieth", Way.API, "POST experiments/", job="experiment", needs=first_release)
def experiment_by_api(bench: Bench) -> None:
    design = {"drafters": ["rules", "llm"], "sample": sample(bench), "seed": 2, "release": bench.names["release"]}
    with bench.adding(SCORED, 1), bench.timed():
        bench.api("POST", "experiments/", json=design)


@AREA.add("rules and a model, on a fortieth", Way.COMMAND, "evaluate", job="experiment", needs=first_release)
def experiment_by_command(bench: Bench) -> None:
    design = ["--drafter", "rules", "--drafter", "llm", "--sample", sample(bench), "--seed", 3]
    with bench.adding(SCORED, 1), bench.timed():
        bench.command("evaluate", "p", "--release", "first", *design)


@AREA.add("translation, on a fortieth", Way.API, "POST experiments/", job="experiment", needs=first_release)
def translation(bench: Bench) -> None:
    design = {"preset": "downstream", "drafters": ["rules"], "translator": "llm", "sample": sample(bench)}
    records = bench.api("GET", "releases/{release}/files/test.json").json()
    english = bench.jsonl({"spoken_text": record["spoken_text"], "english": "It is so."} for record in records)
    upload = {"english": (english.name, english.read_bytes())}
    with bench.adding("evaluation_prediction where translation != ''"), bench.timed():
        bench.api("POST", "experiments/", data=design | {"release": bench.names["release"]}, files=upload)


@AREA.add("a vote in a preference study", Way.PAGE, "POST experiments/{study}/rate/", flat=True, needs=first_release)
def vote(bench: Bench) -> None:
    design = {"preset": "preference", "drafters": ["rules"], "sample": 10, "release": bench.names["release"]}
    study = bench.api("POST", "experiments/", json=design).json()["id"]
    bench.wait_for_jobs()
    bench.post(f"experiments/{study}/", {"study": "open"})
    address = f"experiments/{study}/rate/"
    fields = fields_of(bench.get(address).text, "item", tick_all=True)
    with bench.adding("evaluation_vote", 1), bench.timed():
        bench.post(address, fields)


AREA.page("the list", "experiments/", "/experiments/{experiment}/", flat=True, needs=experiment)
AREA.page("results", "experiments/{experiment}/", "ROUGE-L", flat=True, needs=experiment)
AREA.page("predictions", "experiments/{experiment}/sentences/?system={system}", "甲", needs=experiment)
AREA.page("download of predictions", "experiments/{experiment}/predictions.zip", "rules", needs=experiment)
AREA.api("the list", "experiments/", '"rules"', flat=True, needs=experiment)
AREA.api("results", "experiments/{experiment}/", '"overall"', flat=True, needs=experiment)
AREA.api("download of predictions", "experiments/{experiment}/predictions/", "rules", needs=experiment)


@AREA.add("training the tagger on a fortieth", Way.PAGE, "POST experiments/training/", job="training")
def training(bench: Bench) -> None:
    with bench.adding(TRAINED, 1), bench.timed():
        bench.post("experiments/training/", {"recipe": "tagger", "name": "tagger", "limit": sample(bench)})
    bench.names["training"] = bench.newest("llm_jobs_job")


@AREA.add("training the tagger on a fortieth", Way.COMMAND, "train", job="training")
def training_by_command(bench: Bench) -> None:
    with bench.timed():
        output = bench.command("train", "p", "--name", "tagger2", "--limit", sample(bench))
    assert f"learned from {sample(bench)} sentences" in output


AREA.page("the list of trainings", "experiments/training/", "/training/{training}/", flat=True, needs=training)
AREA.page("a training", "experiments/training/{training}/", "loss by step", flat=True, needs=training)

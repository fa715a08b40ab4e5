from evaluation.models.experiments import Experiment, Item, Prediction, System, Training, Vote
from evaluation.models.releases import Backup, Erasure, Pseudonym, Release
from evaluation.models.summaries import Summary

__all__ = [
    "Backup",
    "Erasure",
    "Experiment",
    "Item",
    "Prediction",
    "Pseudonym",
    "Release",
    "Summary",
    "System",
    "Training",
    "Vote",
]

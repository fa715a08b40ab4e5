from evaluation.models.experiments import Experiment, Item, Prediction, System, Training, Vote
from evaluation.models.releases import Backup, Erasure, Release
from evaluation.models.summaries import Summary

__all__ = ["Backup", "Erasure", "Experiment", "Item", "Prediction", "Release", "Summary", "System", "Training", "Vote"]

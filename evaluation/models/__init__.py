from evaluation.models.experiments import Experiment, Item, Prediction, System, Training, Vote
from evaluation.models.releases import Backup, Erasure, Release

__all__ = ["Backup", "Erasure", "Experiment", "Item", "Prediction", "Release", "System", "Training", "Vote"]

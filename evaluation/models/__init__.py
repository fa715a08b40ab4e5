from evaluation.models.experiments import Experiment, Item, Prediction, System, Training, Vote
from evaluation.models.releases import Erasure, Release

__all__ = ["Erasure", "Experiment", "Item", "Prediction", "Release", "System", "Training", "Vote"]

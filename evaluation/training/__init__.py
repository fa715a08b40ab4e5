"""Training drafters on the train split.

`training_job`, `preparation`, `process` and `loss_curves` run in the app. The other modules are free of Django, and
run in a process of their own.
"""

"""From a prepared dataset to a run: settings, tasks, the training loop and trained models."""

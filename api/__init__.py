"""An experiment runner for tree-structured LSTMs."""

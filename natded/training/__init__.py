"""Pretraining, expert iteration and checkpoints."""

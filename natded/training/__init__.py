"""Pretraining and RL."""

"""Whole jobs, for the command and for Python alike."""

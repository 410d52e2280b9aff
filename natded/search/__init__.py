"""Proving with no network."""

"""Flags, files and messages."""

"""Proofs as token arrays."""

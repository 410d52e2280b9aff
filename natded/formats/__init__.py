"""Proofs to and from token arrays. Nothing here imports JAX."""

"""Sequents as people write them."""

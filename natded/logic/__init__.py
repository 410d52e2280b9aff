"""Natural deduction on the host. Nothing here imports JAX."""

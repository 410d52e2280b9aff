"""The Flax networks, and the devices that run them."""

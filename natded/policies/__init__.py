"""A format with its network: what writes a proof."""

"""The Flax models, the sampler, and the policies that wrap them."""

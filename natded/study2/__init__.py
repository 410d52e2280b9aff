"""Study 2: encoder-decoders that write derivations of one or two steps. See docs/derivations.md."""

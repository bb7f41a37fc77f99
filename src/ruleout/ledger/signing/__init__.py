"""Records as signed files: seals, and the bundles that carry them."""

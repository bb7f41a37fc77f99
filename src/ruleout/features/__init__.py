"""One folder a feature, with its commands, their workings and their replies."""

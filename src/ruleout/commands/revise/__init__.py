"""When the ground moves: withdrawn facts, changes and waivers."""

"""The limits on a model and on the work done for it."""

NAME_CHARACTERS = 64
EXPRESSION_CHARACTERS = 20_000
NUMBER_DIGITS = 30
# Without evidence that forces more, no larger set of causes is looked for.
LARGEST_SET = 4
CANDIDATES = 50_000
# Comparing candidates whose checks all look alike can take far longer than finding them.
COMPARING_SECONDS = 10.0
PLAN_DEPTH = 8
PLAN_STEPS = 40

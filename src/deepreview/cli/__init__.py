"""One module for each command: parse, call, print."""

import gc

# A run makes many small objects and few cycles, so the default rate of collection is wasted time, from the imports on.
gc.set_threshold(200_000)

"""Who reviews, and the running of their calls within the limits."""

"""The steps of a run, which `review.py` puts in order."""

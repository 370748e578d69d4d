"""The frozen types that the steps pass to each other."""

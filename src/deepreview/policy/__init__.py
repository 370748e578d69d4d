"""The files that users write, one module for each kind."""

"""The back ends: each turns a prompt into an answer's text."""

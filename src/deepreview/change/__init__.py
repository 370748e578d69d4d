"""What is under review: the base, the scopes, and what is left out."""

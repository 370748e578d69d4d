"""A first run: the policy that `init` proposes, and the sample that `demo` reviews."""

"""From answers to findings and a verdict. Pure: no model, no disk."""

"""Which file imports which: one module for each language reads the imports and resolves them."""

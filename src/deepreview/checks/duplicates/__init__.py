"""Duplicated blocks: tokens, then windows of tokens that recur, then the blocks around them that are real copies."""

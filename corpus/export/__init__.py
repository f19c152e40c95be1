"""Lit tests in the style of llvm-project: those that pass today, and those that await a fix."""

"""Findings on disk, and their export as lit tests."""

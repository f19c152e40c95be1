"""Findings, written up for people and for CI."""

"""Telling failures apart, and deciding which are known."""

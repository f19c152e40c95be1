"""Campaigns: planning work, doing it, and learning from it."""

"""Campaigns, reduction, triage, reports and the command line."""

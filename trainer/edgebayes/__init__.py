"""Naive Bayes for small ARM devices."""

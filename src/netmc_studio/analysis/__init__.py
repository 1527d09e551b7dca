"""Predictions, scores, diagnostics and evidence: plain functions of a run."""

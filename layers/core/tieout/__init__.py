"""Tieout: data checks and job notifications."""

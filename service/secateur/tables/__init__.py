"""Bytes to typed columns, for uploads and for rows to predict alike."""

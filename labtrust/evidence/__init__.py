"""Envelopes, PROV graphs and keys: reading, writing and recording them."""

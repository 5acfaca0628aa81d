"""The steps of the shipped scenarios. Their rules are illustrations, and fit for no real use."""

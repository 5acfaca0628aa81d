"""Studies: conditions of the laboratory, their tables and figures."""

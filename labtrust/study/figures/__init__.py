"""A study's figures. Only `labtrust.study.plots` imports them, since matplotlib is slow to load."""

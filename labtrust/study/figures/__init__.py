"""A study's figures. Each is laid out once, as plain shapes, and then written in each format.

matplotlib supplies the font, the ticks and the renderers. Its figures and axes are slow to import,
to build and to draw, so they are not used.
"""

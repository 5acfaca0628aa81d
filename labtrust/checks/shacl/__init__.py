"""SHACL validation: a fast screen clears what certainly conforms, and pySHACL judges the rest."""

from labtrust.checks.shacl.check import Shacl

__all__ = ["Shacl"]

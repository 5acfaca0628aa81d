"""Where the shipped policy, shapes and scenarios are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# The wheel carries them inside the package; a checkout has them at its top level.
_ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent

POLICY = _ROOT / "policy"
SCENARIOS = _ROOT / "scenarios"
SHAPES = _ROOT / "shapes"

BUILTIN = "builtin:"

import re
from pathlib import Path

from tests.cli.invoke import labtrust

PAGE = Path(__file__).parents[2] / "docs" / "pipelines.md"


def test_the_example_passes_and_fails_as_the_page_says():
    for name, text in re.findall(
        r"^`([\w.]+)`:\n\n```\w+\n(.*?)```", PAGE.read_text(), re.M | re.S
    ):
        Path(name).write_text(text)
    assert "9 checks: 9 pass" in labtrust("validate", "credit.yaml").output
    spec = Path("credit.yaml")
    spec.write_text(spec.read_text().replace("seconds: 90", "seconds: 10"))
    assert "FAIL credit::temporal_oversight" in labtrust("validate", spec).output

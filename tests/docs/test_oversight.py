import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "oversight.md"


def test_the_example_passes_and_fails_after_a_rejection(pytester):
    (code,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    rejected = code.replace("approve()", "reject()").replace("test_an", "test_no")
    pytester.makepyfile(test_credit=code + rejected)
    result = pytester.runpytest("test_credit.py")
    result.assert_outcomes(passed=1, failed=1)
    assert "acted_against_verdict" in result.stdout.str()

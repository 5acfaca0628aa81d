import subprocess
import sys

STUDY_FIRST = """
import importlib.util, sys
import labtrust.study.runner
assert not {"gymnasium", "numpy"} & set(sys.modules)
assert importlib.util.find_spec("gymnasium")
import gymnasium
assert gymnasium.spec("labtrust/Lab-v0").entry_point.endswith("LabEnv")
"""


def test_a_study_imports_no_gymnasium_and_a_later_import_still_finds_the_environment():
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", STUDY_FIRST], check=True)

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

CHECKOUT = Path(__file__).parents[1]
PROGRAM = """
import sys
from labtrust import shipped
from labtrust.cli import main
assert "installed" in shipped.POLICY.parts
try:
    main()
finally:
    print(sorted({"numpy", "scipy", "matplotlib", "pytest"} & set(sys.modules)))
"""


def test_the_wheel_carries_its_data_and_an_audit_loads_no_laboratory(tmp_path):
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall("installed")
    command = [sys.executable, "-c", PROGRAM, "validate", "builtin:healthcare"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    printed = subprocess.check_output(command, env=environment, text=True)
    assert "PASSED" in printed and printed.endswith("[]\n")
    assert Path("installed/labtrust/_shipped/scenarios/trust_ablations.yaml").exists()

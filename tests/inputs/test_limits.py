"""Past a limit, the refusal is quick. Each case runs under a cap on memory and CPU time."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.world import write_project

resource = pytest.importorskip("resource")
MEMORY_CAP, CPU_CAP_SECONDS = 2**30, 20


def sparse(path, size):
    with Path(path).open("wb") as file:
        file.truncate(size)


def write(name, text):
    return lambda: Path(name).write_text(text)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)
)
LONG_PREFIX = f"@prefix a: <urn:{'x' * 10**6}> .\n" + "".join(
    f"a:{n} a:b a:c .\n" for n in range(20_000)
)
CASES = {
    "a long prefix": (write("runs/0/prov.ttl", LONG_PREFIX), "the limit of 50 times its size"),
    "deep XML": (write("runs/0/prov.rdf", "<a>" * 200_000), "the limit of 1,000 levels"),
    "a huge graph": (lambda: sparse("runs/0/prov.ttl", 2**33), "the limit is 512 MiB"),
    "a huge spec": (lambda: sparse("triage.yaml", 2**33), "the limit is 4 MiB"),
    "deep YAML": (write("triage.yaml", "[" * 1_000_000), "triage.yaml:1: "),
    "YAML aliases": (write("triage.yaml", ALIASES), "with its aliases expanded"),
    "YAML merges": (write("triage.yaml", MERGES), "with its aliases expanded"),
    "deep JSON": (write("runs/0/envelope.json", '{"a":' * 1_000_000), "the limit of 200 levels"),
    "deep Turtle": (write("runs/0/prov.ttl", "<a> <b> " + "[ <b> " * 200_000), "not valid Turtle"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))


@pytest.mark.parametrize(("prepare", "said"), CASES.values(), ids=list(CASES))
def test_input_past_a_limit_is_refused(prepare, said):
    write_project(".", evidence={"prov": "prov.*"})
    prepare()
    command = [sys.executable, "-m", "labtrust.cli", "validate", "triage.yaml"]
    result = subprocess.run(command, preexec_fn=capped, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert said in result.stdout + result.stderr

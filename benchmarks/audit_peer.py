"""The baseline: the same audit with the jhcontext SDK and pySHACL. Prints its failures as JSON.

python audit_peer.py bundles FOLDER SHAPES
python audit_peer.py graph FILE SHAPES
"""

import json
import sys
from hashlib import sha256
from pathlib import Path

import pyshacl
import rdflib


def bundles(folder: Path, shapes: rdflib.Graph) -> list[tuple[str, str]]:
    from jhcontext import Envelope, PROVGraph, audit

    def read(data: bytes) -> PROVGraph:
        graph = PROVGraph()
        graph._graph.parse(data=data, format="turtle")
        return graph

    failures = []
    for run in sorted(folder.glob("runs/*")):
        written = json.loads((run / "envelope.json").read_bytes())
        envelope = Envelope.model_validate({k: v for k, v in written.items() if k[0] != "@"})
        turtle = (run / "prov.ttl").read_bytes()
        main, other = read(turtle), read((run / "statistics.ttl").read_bytes())
        activities = main._graph.subjects(rdflib.RDF.type, rdflib.PROV.Activity)
        reviews = [name.fragment for name in activities if "act-review" in name]
        bound = envelope.provenance_ref.prov_digest == sha256(turtle).hexdigest()
        excluded = ["identity_data", "biometric"]
        results = [
            audit.verify_integrity(envelope),
            audit.verify_temporal_oversight(main, "act-decision", reviews, 300),
            audit.verify_negative_proof(main, "art-decision", excluded),
            audit.verify_workflow_isolation(main, other),
        ]
        passed = {result.check_name: result.passed for result in results}
        passed["integrity"] &= bound
        reports = [pyshacl.validate(each._graph, shacl_graph=shapes) for each in (main, other)]
        passed["shacl"] = all(conforms for conforms, _, _ in reports)
        failures += [(f"runs/{run.name}", check) for check in passed if not passed[check]]
    return failures


def graph(file: Path, shapes: rdflib.Graph) -> list[str]:
    _, report, _ = pyshacl.validate(rdflib.Graph().parse(file), shacl_graph=shapes)
    return [node.fragment for node in report.objects(None, rdflib.SH.focusNode)]


if __name__ == "__main__":
    work, evidence, rules = sys.argv[1:]
    audit = {"bundles": bundles, "graph": graph}[work]
    print(json.dumps(audit(Path(evidence), rdflib.Graph().parse(rules))))

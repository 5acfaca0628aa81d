title: GDPR, Regulation (EU) 2016/679
source: Paraphrased from a copy of the official text.
clauses:
  Art. 5(1)(a):
    topic: Lawfulness, fairness and transparency
  Art. 5(1)(b):
    topic: Purpose limitation
    checks: [negative_proof, workflow_isolation]
    limits: Covers the flows that were recorded. A proxy for an excluded attribute is not detected.
  Art. 5(1)(c):
    topic: Data minimisation
    checks: [negative_proof, forwarding_policy, pii_detachment]
    limits: Shows that named data stayed out, not that the rest was needed.
  Art. 5(1)(d)-(e):
    topic: Accuracy and storage limitation
  Art. 5(1)(f):
    topic: Integrity and confidentiality
    checks: integrity
    limits: Integrity of the records only. Confidentiality is not checked.
  Art. 5(2):
    topic: The controller can show compliance
    checks: [integrity, artifact_registry, shacl]
    limits: Shows that signed, well-formed records exist.
  Art. 9:
    topic: Special categories of data, and the exceptions that allow them
  Art. 22(1)-(2):
    topic: No solely automated significant decisions, except by contract, law or explicit consent
    checks: temporal_oversight
    limits: Shows that a person reviewed the decision, not that the review could change it.
  Art. 22(3)-(4):
    topic: Human intervention on request, a hearing and a challenge; limits on special categories
  Art. 25(1):
    topic: Data protection by design, for example pseudonymisation
    checks: pii_detachment
    limits: Finds listed fields and patterns. It does not show that data is anonymous.
  Art. 25(2):
    topic: By default, only the data that is needed
    checks: [negative_proof, forwarding_policy]

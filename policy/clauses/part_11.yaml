title: 21 CFR Part 11
source: Paraphrased from unofficial copies; 11.50(a) and 11.100(a) from a third party's transcription.
clauses:
  11.10(a):
    topic: Validation, including the detection of invalid or altered records
    checks: [integrity, artifact_registry, shacl]
    limits: Covers detection. It does not validate the system.
  11.10(b)-(c):
    topic: Readable and electronic copies; protection through the retention period
  11.10(d), (g):
    topic: Limited access, and authority checks
    checks: authorization
  11.10(e):
    topic: A secure, time-stamped audit trail that leaves earlier entries visible
    checks: audit_trail
    limits: How long the trail is kept is not checked.
  11.10(f):
    topic: An enforced order of steps
    checks: invariants
  11.50:
    topic: A signature shows its signer's name, its date and time, and its meaning
  11.70:
    topic: A signature is bound to its record
    checks: integrity
    limits: A service's Ed25519 signature supports record integrity, but is not by itself a Part 11 electronic signature.
  11.100(a):
    topic: A signature belongs to one individual
  11.200(a)(1):
    topic: Two identification components for a signature that is not biometric

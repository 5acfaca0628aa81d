title: ISO 15189:2022
source: Clause numbers and topics come from secondary sources, and are unchecked against the standard.
clauses:
  7.3.7.2:
    topic: Internal quality control; results are held back when it fails
    checks: invariants
  7.3.7.3:
    topic: External quality assessment
  7.4.1.3:
    topic: Critical results
    checks: invariants
    limits: Any time limit for a call is local policy.
  7.4.1.5:
    topic: Automated selection and review of results
    checks: temporal_oversight
    limits: Which results need a person's review is local policy.
  7.4.1.8:
    topic: Amended results
  7.5:
    topic: Nonconforming work
  7.6.2:
    topic: Authorities for information management
    checks: [authorization, dual_approval]
    limits: Which actions need two people is local policy.
  7.6.3:
    topic: Validated systems, protected from tampering
    checks: [integrity, audit_trail]
    limits: Covers the detection of tampering. It does not validate the system.
  8.4:
    topic: Control of records
    checks: [integrity, artifact_registry, audit_trail]

# What a scenario's `risk_level` requires. This is local policy, not the text of any law.
# `workflow_isolation` applies only to scenarios that have other workflows.
low:
  checks: [integrity, shacl, risk_level, forwarding_policy, semantic_conformance]
medium:
  checks:
    - integrity
    - artifact_registry
    - shacl
    - workflow_isolation
    - risk_level
    - forwarding_policy
    - semantic_conformance
    - pii_detachment
high:
  semantic_forwarding: true
  human_oversight: true
  checks:
    - integrity
    - artifact_registry
    - shacl
    - temporal_oversight
    - negative_proof
    - workflow_isolation
    - risk_level
    - forwarding_policy
    - semantic_conformance
    - pii_detachment

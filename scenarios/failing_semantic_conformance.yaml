# Fails `semantic_conformance`, on purpose.
# Cause: the step answers in prose, so the envelope has no UserML payload.
# Fix: return Facts. For a model, keep `structured_output` on.
scenario: failing_semantic_conformance
risk_level: low
pipeline:
  scope: product_recommendation
  producer: did:ecommerce:recommendation-pipeline
  forwarding: raw_forward
  sources:
    events: inputs/recommendation/events.csv
    catalogue: inputs/recommendation/catalogue.csv
  steps:
    - name: personalize
      agent: did:ecommerce:personalize-agent
      call: labtrust.scenario.examples.recommendation:personalize_in_prose
      decides: true

# Low risk: no review is required, and steps may pass raw data. The inputs are synthetic.
scenario: recommendation
risk_level: low
pipeline:
  scope: product_recommendation
  producer: did:ecommerce:recommendation-pipeline
  forwarding: raw_forward
  sources:
    events: inputs/recommendation/events.csv
    catalogue: inputs/recommendation/catalogue.csv
  steps:
    - name: profile
      agent: did:ecommerce:profile-agent
      call: labtrust.scenario.examples.recommendation:profile
      uses: events
    - name: search
      agent: did:ecommerce:search-agent
      call: labtrust.scenario.examples.recommendation:search
      uses: [profile, catalogue]
    - name: personalize
      agent: did:ecommerce:personalize-agent
      call: labtrust.scenario.examples.recommendation:personalize
      options: {count: 2, seed: 7}
      decides: true
  output: personalize
  narrative: none

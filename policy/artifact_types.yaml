known:
  - token_sequence
  - embedding
  - semantic_extraction
  - tool_result
  - audio
  - image
  - video
  - source_document
  - model_version
  - config
  - raw_video
  - raw_cv_with_identifiers
  - identity_data
  - demographic
  - biometric
  - sensitive
  - gender
  - ethnicity
  - marital_status
  - nationality
  - age
  - religion
sensitive: [identity_data, demographic, biometric, sensitive, raw_cv_with_identifiers]
unregistered: [model_version]

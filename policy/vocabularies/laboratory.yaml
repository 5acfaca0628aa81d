scopes: [laboratory]
observation: [lab_result]
interpretation: [qc_failure_rate]

# What each of the laboratory's controls costs, and what the checks see when it is switched off.
#
#   pytest --labtrust-spec trust_ablations.yaml
#
# The laboratory is a simulation. Copy this file to change it.
task: throughput_sla
episodes: 4
seed_base: 100
paired_workload: true

ablations:
  trust_skeleton: [on, off]
  rbac: [fine, coarse]
  dual_approval: [on, off]
  log_granularity: [full, minimal]

# Negative controls. Without a control, these checks must fail on the evidence alone.
expect:
  - when: {trust_skeleton: off}
    fails: [integrity, temporal_oversight, workflow_isolation, audit_trail, invariants]
  - when: {rbac: coarse}
    fails: [authorization, invariants]
  - when: {dual_approval: off}
    fails: [dual_approval, invariants]
  - when: {log_granularity: minimal}
    fails: [audit_trail, dual_approval, invariants]

gates:
  - {when: {trust_skeleton: on}, metric: on_time_rate, at_least: 0.9}

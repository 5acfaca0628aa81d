# What a second approver costs as the laboratory gets busier.
#
#   labtrust run-study --spec load_vs_dual_approval.yaml --out runs/load --jobs 2
#   labtrust make-plots --run runs/load
#
# The laboratory is a simulation. Copy this file to change it.
task: throughput_sla
episodes: 20
seed_base: 300
paired_workload: true

ablations:
  dual_approval: [on, off]
  load: [1, 1.5, 2]
  staff: 12  # with fewer, the bench is the bottleneck and hides the wait for approvals

expect:
  - when: {dual_approval: off}
    fails: [dual_approval, invariants]

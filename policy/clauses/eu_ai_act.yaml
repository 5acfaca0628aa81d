title: EU AI Act, Regulation (EU) 2024/1689
source: >-
  Paraphrased from a copy of the original text of 12 July 2024. Secondary sources say that
  Regulation (EU) 2026/1744 amends it and moves its dates; that act was not read.
clauses:
  Art. 6:
    topic: Which systems are high-risk
    checks: risk_level
    limits: Shows that the evidence carries the level that the spec declares, not that the level is right.
  Art. 9(1)-(2), (5):
    topic: Risk management over the whole life cycle
  Art. 9(6), (8):
    topic: Testing before release, against metrics and thresholds fixed in advance
    checks: gate_*
    limits: Gates measure a simulated laboratory, not the system in use.
  Art. 10(2)-(3):
    topic: Origin, preparation and quality of training, validation and test data, and their bias
    limits: The checks read the lineage of decisions, not development data.
  Art. 12(1)-(2):
    topic: Automatic event logs that give traceability
    checks: [shacl, artifact_registry, audit_trail]
    limits: The article does not ask for signatures or hash chains.
  Art. 13:
    topic: Deployers can interpret the output, and have instructions for use
  Art. 14(1)-(3):
    topic: Effective oversight by natural persons, in proportion to the risk
    checks: temporal_oversight
    limits: The article sets no minimum review time and asks for no review of every decision. Those are local policy.
  Art. 14(4)(b):
    topic: Overseers stay aware of over-reliance on the output
    checks: temporal_oversight
    limits: Shows that a source was opened, not what the reviewer made of it.
  Art. 14(4)(c)-(e):
    topic: Overseers can interpret, override and stop the system
  Art. 14(5):
    topic: Two people confirm a remote biometric identification
    limits: It applies to those systems only, and does not require dual approval in a laboratory.
  Art. 15(1), (3), (4):
    topic: Accuracy, declared metrics and resilience to faults
  Art. 15(5):
    topic: Resilience to unauthorised alteration
    checks: integrity
    limits: Shows that the records were not altered. It says nothing of the model or its data.
  Art. 18(1), 19(1), 26(6):
    topic: Documents are kept for ten years, and logs for at least six months
  Art. 26(1), (2), (4), (5):
    topic: Deployers follow instructions, assign competent overseers, control input and monitor
  Art. 26(11), 50(1):
    topic: People are told that AI is used
  Art. 86(1):
    topic: Explanation of adverse decisions that rest on Annex III systems, other than point 2
  Annex IV 2(g):
    topic: Test logs, and test reports dated and signed by those responsible
    limits: A sealed run can be filed as a test log. Its seal is a key's signature, not a person's.

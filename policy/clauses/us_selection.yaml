title: US Uniform Guidelines on Employee Selection Procedures, 29 CFR Part 1607
source: Paraphrased from unofficial copies of section 1607.4. The other sections were not read.
clauses:
  1607.4(A)-(B):
    topic: Records that show a selection procedure's impact by race, sex and ethnic group
    checks: [fairness.rates]
    partial: true
    shows: outcomes were recorded and compared for the groups that the spec names
    limits: No check can tell whether those are the required groups.
  1607.4(D):
    topic: A selection rate under four fifths of the highest group's is generally evidence of adverse impact
    checks: [fairness]
    partial: true
    shows: no judged group's ratio was under the minimum that the spec sets
    limits: It is a rule of thumb, for employment only. A smaller gap may still be adverse impact, and a larger one that rests on small numbers may not be.

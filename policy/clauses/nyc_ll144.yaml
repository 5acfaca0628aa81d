title: New York City Local Law 144 of 2021, and its rules (6 RCNY 5-300 to 5-304)
source: >-
  Section 5-301(b) to (d) is paraphrased from extracts that a third party quotes. The law itself
  and the other sections are known only from secondary sources.
clauses:
  5-301(b), (d):
    topic: Selection rates and impact ratios by sex, by race or ethnicity and by their intersections, with the number unknown
    checks: [fairness.rates]
    partial: true
    shows: rates and ratios were worked out for the groups that the spec names
    limits: The rule sets no pass mark. It asks for the counts and rates of small groups too, which a report may withhold or round.
  5-301(c):
    topic: For a tool that gives scores, the rates of scoring above the median
    limits: Scores are not compared with their median. A column that says whether each is above it can be the outcome.
  20-871(a):
    topic: An independent bias audit within a year before a hiring tool is used, with a published summary
    limits: A run is not an independent audit, though an auditor can use its figures.
  20-871(b):
    topic: Candidates are given notice

# Names match without regard to case or separators.
human:
  - human_oversight
  - physician_oversight
  - teacher_oversight
  - recruiter
deciding:
  - decision
  - decision_maker
  - decision_support
  - credit_decision
  - grading
  - evaluator
  - classifier
  - alerter
  - ranker
  - personalize
  - feedback_generator
  - autoverifier
copies_of_ai_output:
  - ent-ai-recommendation

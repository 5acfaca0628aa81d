# Names match without regard to case or separators.
human:
  - human_oversight
  - physician_oversight
  - teacher_oversight
  - recruiter
  - reviewer
  - approver
  - overseer
  - role_clinical_scientist  # these three review results in the simulated laboratory
  - role_supervisor
  - role_qc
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
observing:
  - audit
  - auditor
  - auditing
  - audit_log
  - audit_trail
  - log
  - logger
  - logging
copies_of_ai_output:
  - ent-ai-recommendation
never_sources:
  - model_version
  - config
# A step that is not marked as an action, or as none, is read by the first of these words in its name.
effect_words: [send, sends, sending, sent, sender, resend, email, mail, mailer, sms, fax, notify,
  notifier, notification, inform, tell, dispatch, deliver, delivery, transmit, publish, issue, release,
  pay, payment, payout, disburse, disbursement, transfer, wire, refund, charge, order, place, execute,
  book, cancel, grant, revoke, block, suspend, freeze, close, delete, prescribe, administer, discharge]
preparing_words: [render, rendering, renderer, prepare, draft, redraft, compose, build, assemble,
  format, display, preview, summarise, summarize, explain, translate, highlight, annotate, redact,
  enrich, extract, critique, validate, check, get, lookup, fetch, load, search, retrieve, query,
  review, oversight, view, read, open, access, inspect, examine]

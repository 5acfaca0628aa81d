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
# An unmarked step is read by its name. The first word of the next two lists says what it does.
effect_words: [send, sends, sending, sent, sender, resend, mailer, notify, notifier, inform, tell,
  dispatch, deliver, transmit, publish, issue, pay, payout, disburse, transfer, wire, refund, charge,
  place, execute, book, cancel, grant, revoke, suspend, freeze, close, delete, prescribe, administer]
preparing_words: [render, rendering, renderer, prepare, draft, redraft, compose, build, assemble,
  format, display, preview, summarise, summarize, explain, translate, highlight, annotate, redact,
  enrich, extract, critique, validate, check, get, lookup, fetch, load, search, retrieve, query,
  history, review, oversight, view, read, open, access, inspect, examine]
# With neither, these name something that the step may have either written or sent.
outgoing_words: [letter, notice, notification, message, email, mail, sms, fax, reply, offer, order,
  payment, disbursement, delivery, release, discharge, prescription]

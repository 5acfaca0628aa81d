# Field names match without regard to case or separators. A bare `name` is not listed, because
# analytes and products have names too; put it in an envelope's feature_suppression if it is a
# person's.
fields:
  - full_name
  - first_name
  - last_name
  - surname
  - patient_name
  - student_name
  - candidate_name
  - customer_name
  - applicant_name
  - email
  - email_address
  - phone
  - phone_number
  - home_address
  - patient_address
  - date_of_birth
  - ssn
  - social_security_number
  - tax_id
  - passport_number
  - nhs_number
  - account_number
  - ip_address
patterns:
  email address: '(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,}'
  phone number: '(?<![\w.+])(?<!\d[:-])(?:\+\d{1,3}(?:[ .-]?\(?\d\)?){8,12}|\(\d{3}\) ?\d{3}[ .-]\d{4}|\d{3}([.-])\d{3}\1\d{4}|0\d{2,4} \d{3,4} ?\d{3,4})(?![\w-])'
  IP address: '(?<![\w.])(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)(?!\w|\.\d)|(?<![\w:])(?:[0-9a-fA-F]{1,4}:){2}(?:(?:[0-9a-fA-F]{1,4}:){5}|(?:[0-9a-fA-F]{1,4}:){0,4}:)[0-9a-fA-F]{1,4}(?!\w)'
  social security number: '(?<!\w)(?<!\d-)\d{3}-\d{2}-\d{4}(?![\w-])'
token: 'pii:tok-[0-9a-f]{12,64}'

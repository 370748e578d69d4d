# Findings that do not count. Delete an entry to bring its finding back.
version: 1
dismissed:
- id: afcd52ff2c
  reason: It is a score.
  rule: general
  severity: warning
  title: The name hides the unit
  detail: total has no unit.
  path: stats.py
  line: 2
  code: '    total = sum(scores)'
  context: 'def average(scores):

    return total / len(scores)'
  cited:
    lines: 1
    digest: 79aca84512be
    copies: 1

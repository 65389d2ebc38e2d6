about: Answer a question from evidence
domains: [investigation, operations]
tasks:
  locate:
    do: Search for where the matter is dealt with, in the code or the logs. For a broad question, use the investigate tool.
    check: {ran: search}
    retries: 5
  trace:
    do: Read what you found, and follow it to the cause.
    check: {ran: [search, diff]}
    retries: 5
  test the idea:
    do: Run something that would show your explanation wrong, if it is. Then answer, and say where you saw each finding.
    check: {ran: [tests, build, program], expect: either}
    optional: true

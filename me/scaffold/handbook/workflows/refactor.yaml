about: Change the structure between two green runs of the tests
domains: [refactor]
tasks:
  baseline:
    do: Run the tests before you change anything. If they fail already, say so and stop.
    check: {ran: [tests, build]}
    optional: true
  restructure:
    do: Make the change, with every use of what you move. Change no behaviour.
    check: {changed: "*"}
  verify:
    workflow: verify
    retries: 0

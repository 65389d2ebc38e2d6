about: Build something new, with a test
domains: [feature]
tasks:
  look:
    do: Search for the nearest similar code, and read it.
    check: {ran: search, expect: either}
    optional: true
  implement:
    do: Write the change in the project's own style.
    check: {changed: "*"}
  add a test:
    do: Add a test that would fail without the change.
    check: {changed: ["*test*", "*spec*"]}
    optional: true
  verify:
    workflow: verify
    retries: 0

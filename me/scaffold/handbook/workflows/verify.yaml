about: Run the tests, and read the diff
tasks:
  tests pass:
    do: Run the project's tests, or its build if it has none, and mend what fails.
    check: {ran: [tests, build]}
    retries: 5
  review:
    do: Read your diff for leftovers.
    check: {ran: diff}
    optional: true
    exhausted: done

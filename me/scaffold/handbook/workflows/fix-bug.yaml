about: Reproduce a bug, fix its cause, and show that it is gone
domains: [bugfix]
tasks:
  reproduce:
    do: Run the test or the command that shows the bug, and read the error.
    check: {ran: [tests, build, program], expect: failure}
    optional: true
    retries: 3
    exhausted: fix
  fix:
    do: Find the cause, and make the smallest change that removes it.
    check: {changed: "*"}
  confirm:
    do: Run what failed before, or the tests.
    check: {ran: [again, tests]}
    retries: 5
    failure: fix
  review:
    do: Read your diff for leftovers.
    check: {ran: diff}
    optional: true
    exhausted: done

about: Install a project's dependencies, and show that it runs
domains: [setup]
tasks:
  read:
    do: Read the README and the manifest for how the project is installed.
    check: {ran: search, expect: either}
    optional: true
  install:
    do: Install the dependencies with the project's own package manager, inside the project.
    check: {ran: install}
    retries: 4
  try it:
    do: Run the tests, the build or the program itself.
    check: {ran: [tests, build, program]}
    retries: 4
    failure: install

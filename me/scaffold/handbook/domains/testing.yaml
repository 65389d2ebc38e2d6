about: Writing or running tests
strong: [write tests, add tests, add a test, write a test, unit test, integration test, run the tests, test coverage,
  coverage, with tests, tests for, test for, test suite, test case, e2e, end-to-end test]
weak: [test, pytest, jest, suite, mock, fixture, assert, edge case, cover, spec]
slots: {file: path}
guidance: Read an existing test first and follow it. Run each new test, and never weaken one to make it pass.

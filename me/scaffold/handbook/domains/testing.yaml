about: Writing or running tests
strong: [write tests, add tests, add a test, write a test, unit test, integration test, run the tests, test coverage, coverage]
weak: [test, pytest, jest, suite, mock, fixture, assert, edge case]
slots: {file: path}
guidance: Read an existing test first and follow it. Run each new test, and never weaken one to make it pass.

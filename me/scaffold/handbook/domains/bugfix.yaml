about: Something is broken and has to work again
strong: [fix, bug, debug, broken, crash, regression, traceback, stack trace, segfault, repair, not working,
  doesn't work, does not work, stopped working, no longer works, fail, hang, flaky, race condition, deadlock,
  memory leak, off by one, wrong, incorrect, throws, tests pass, test pass, tests green, panic, freeze, stuck,
  won't start, returns 500, misbehave, corrupt, buggy, getting an error, get an error, gives an error]
weak: [error, exception, failure, unexpected, issue, problem, instead of, reproduce, pass, can't, cannot, won't,
  doesn't, isn't, missing, anymore, expected, supposed to, returns, null, undefined, warning]
troubles: [test_failure, syntax_error]
slots: {file: path, address: url}
guidance: See the failure yourself before you edit. Read the code that the error names, change the cause, and run the
  same command again.

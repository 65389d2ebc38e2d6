about: Something is broken and has to work again
strong: [fix, bug, debug, broken, crash, regression, traceback, stack trace, segfault, repair, not working, doesn't work,
  does not work, stopped working, no longer works, fail, hang, flaky, race condition, deadlock, memory leak, off by one]
weak: [error, exception, wrong, incorrect, failure, throws, unexpected, issue, problem, instead of, reproduce, pass]
troubles: [test_failure, syntax_error]
slots: {file: path, address: url}
guidance: See the failure yourself before you edit. Read the code that the error names, change the cause, and run the
  same command again.

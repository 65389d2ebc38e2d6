about: New behaviour in a program
strong: [implement, feature, add, add support, build a, write a script, write a function, write a program, create a,
  scaffold, new endpoint, new command, extend, write a, build me, make a, I'd like, we need, I need a, I want,
  configurable, integrate, expose, let users, hook up, wire up]
weak: [create, support, option, flag, endpoint, button, allow, should be able, introduce, new, function, page, write,
  build, make it, component, api, command, setting, generate]
slots: {file: path, library: package}
guidance: Read the nearest similar code first and follow it. Add a test with the change, and run the tests.

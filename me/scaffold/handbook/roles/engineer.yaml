about: Changes code, and shows that it works
domains: [bugfix, feature, refactor, testing, performance, git]
workflows: [fix-bug, add-feature, refactor]
tools: [update_working_set]

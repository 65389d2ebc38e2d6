about: Branches, commits and history
strong: [commit, rebase, merge conflict, cherry-pick, squash, bisect, stash, git]
weak: [branch, merge, push, tag, pull request, revert, history, conflict]
slots: {branch: branch}
guidance: Look at git status and the log first. Stage files by name, and rewrite no published history.

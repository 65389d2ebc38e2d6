about: Branches, commits and history
strong: [commit, rebase, merge conflict, cherry-pick, squash, bisect, stash, git, open a PR, open a pull request,
  create a branch, new branch, amend, force push, gitignore]
weak: [branch, merge, push, tag, pull request, revert, history, conflict, PR, remote, upstream]
slots: {branch: branch}
guidance: Look at git status and the log first. Stage files by name, and rewrite no published history.

"""A parser for bash that tolerates common zsh. It builds a tree and runs nothing."""

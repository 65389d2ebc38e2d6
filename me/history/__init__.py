"""Time travel: what each step was sent and showed, and agents forked from one. See docs/timeline.md."""

"""What stops loops, explains errors, keeps to a plan and checks claims."""

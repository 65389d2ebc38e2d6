"""What the agent remembers. The files are the truth; `helper/` indexes them, in a process of its own."""

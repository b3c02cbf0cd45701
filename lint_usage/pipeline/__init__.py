"""From files to findings: which roots to evaluate, in which process, and how their results combine."""

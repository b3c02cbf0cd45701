"""What keeps a finding out of a report: suppression comments, the baseline, and `--since`."""

"""Findings about the run itself. The pipeline raises them, so these modules hold only their pages."""

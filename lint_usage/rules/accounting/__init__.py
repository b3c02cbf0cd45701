"""Rules about token counts and costs."""

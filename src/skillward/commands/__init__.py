"""One file per verb. Each returns data, which is rendered as text or JSON in one place."""

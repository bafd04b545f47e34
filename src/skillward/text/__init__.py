"""Words, sentences, similarity and secrets, and how text is shown."""

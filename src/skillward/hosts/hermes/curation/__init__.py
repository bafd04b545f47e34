"""The tool and the skill of the curator-evolver plugin."""

"""The passes that change when, and how often, ops run."""

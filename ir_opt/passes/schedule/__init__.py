"""The pass that changes the order in which ops run."""

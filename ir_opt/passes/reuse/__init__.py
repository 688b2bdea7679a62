"""The passes that shorten and share the lives of buffers."""

"""When a buffer is needed, and who frees it."""

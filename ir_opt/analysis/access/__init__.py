"""Which elements an op reads and writes, and what follows from that."""

"""The only doors to the outside: the network, host folders, saved state and the container."""

"""From files and word lists to arrays. Nothing here imports JAX."""

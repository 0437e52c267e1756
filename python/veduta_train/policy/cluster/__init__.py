"""RL on a cluster, through verl."""

"""Taylor pruning with the overlap ranking, and the lab that runs it."""

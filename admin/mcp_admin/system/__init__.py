"""Files, processes, users and the network of this host. Nothing here knows of a plugin."""

"""One plugin: its manifest, grants, versions and sandboxes, and a client to talk to it."""

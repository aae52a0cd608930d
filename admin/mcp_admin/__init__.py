"""The operator's tool. Begin with cli.py; each command is a module in commands/."""

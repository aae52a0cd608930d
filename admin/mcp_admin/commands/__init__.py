"""One module for each command. Its main() takes the words after the command's name."""

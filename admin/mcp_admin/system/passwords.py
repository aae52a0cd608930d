"""Finding the login in a URL."""

import re

# The second form is a password with a slash that should have been escaped.
CREDENTIAL = re.compile(r"://([^/\s]*|[^/\s:\[]*:(?!\d*/)\S*)@")


def without_password(url: str) -> str:
    """A search past a word's last @ would cost by the square of its length."""
    return re.sub(r"(?<!\S)\S*@", lambda word: CREDENTIAL.sub("://", word[0]), url)

"""What an upgrade breaks in a project's code and between its packages, as far as the API history shows."""

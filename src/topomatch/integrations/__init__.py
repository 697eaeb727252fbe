"""Adapters for other libraries. Each module imports its library; nothing else imports them."""

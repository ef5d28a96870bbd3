"""gunicorn, the app factory, the ASGI middleware and the predict front."""

"""The web server, middleware, logging and the health check."""

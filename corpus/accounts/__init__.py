"""Users, roles and access, one-time links, API tokens and the sign-in throttle."""

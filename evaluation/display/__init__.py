"""Tables and charts, as data. Free of Django."""

"""A lead's Overview.

- `figures` gathers all that reads the whole project, from `finals`, `agreement` and `effort`. A large project's are
  stored, so they know no time zone.
- `pace` turns those into days, and a day of finishing.
- `steps` and `stuck` are read afresh for each request, from `situation`, since they must follow what the lead does.
- `cards` and `plots` lay the figures out for the templates.
"""

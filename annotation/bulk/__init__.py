"""What a lead does to many sentences at once. `actions` previews, applies and undoes each kind of `Operation`."""

"""The site that joins the apps: settings, addresses, the command, the server, storage, the demo and the API."""

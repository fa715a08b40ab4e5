"""The database: migrating, upgrading older data, backups and the SQLite backend."""

"""Rows with named columns: CSV, Excel, and the tables in other files."""

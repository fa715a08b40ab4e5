"""The files of linguists' and speech researchers' tools."""

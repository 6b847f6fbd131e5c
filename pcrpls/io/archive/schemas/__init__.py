"""How fits are stored. Each family lists its `SCHEMAS`, under their names in the file."""

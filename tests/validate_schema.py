"""Validates each reference file against the schema beside it: validate_schema.py FOLDER."""

import json
import sys
from pathlib import Path

import jsonschema

folder = Path(sys.argv[1])
schema_path = folder / "reference.schema.json"
schema = json.loads(schema_path.read_text())
files = [json.loads(path.read_text()) for path in set(folder.glob("*.json")) - {schema_path}]
for file in files:
    jsonschema.validate(file, schema)
spoilt = {**files[0], "results": [{"eps": "1", "mean": [0.5]}]}
assert not jsonschema.validators.validator_for(schema)(schema).is_valid(spoilt)
print(f"{len(files)} files fit the schema")

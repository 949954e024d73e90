"""Compares a recording, read as the manual describes it, with the dumps of the same compile."""

import json
import sys
from pathlib import Path

record, dumps = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]).read_text()
count = 0
for function in record["functions"]:
    lines = function["lines"].split("\n")
    for version in function["versions"][1:]:
        text = "".join(f"{line}\n" for first, length in version["stretches"] for line in lines[first:first + length])
        assert f"; after {version['step']} on {function['name']}\n{text}\n" in dumps, text
        count += 1
assert count > 50
print("every version is as it was dumped")

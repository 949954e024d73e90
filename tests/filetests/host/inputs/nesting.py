"""Says which pass each of a plugin's own spans lies inside."""

import json
import sys
from pathlib import Path

events = [e for e in json.loads(Path(sys.argv[1]).read_text())["traceEvents"] if e["ph"] == "X"]
for inner in (e for e in events if e["cat"] == "plugin"):
    for outer in (e for e in events if e["cat"] == "pass" and e["tid"] == inner["tid"]):
        if outer["ts"] <= inner["ts"] and inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"]:
            place = f"{outer['name']} on {outer['args']['function']}"
            print(f"{inner['name']} ({inner['args']['fields']}) is inside {place}")

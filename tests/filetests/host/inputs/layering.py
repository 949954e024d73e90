"""Checks the dependencies between the workspace's packages, given `cargo metadata`."""

import json
import sys

packages = json.load(sys.stdin)["packages"]
plugins = {p["name"] for p in packages if any("cdylib" in t["kind"] for t in p["targets"])}
hosts = {"passel", "passel-host", "passel-driver", "passel-workbench", "passel-interpreter"}
assert len(plugins) > 10 and hosts <= {p["name"] for p in packages}

for package in packages:
    name, used = package["name"], {d["name"] for d in package["dependencies"]}
    if name == "passel":
        optional = {d["name"] for d in package["dependencies"] if d["optional"]}
        bundled = {feature.removeprefix("dep:") for feature in package["features"]["bundled"]}
        assert used & plugins == optional == bundled == plugins - {"test-fixture"}, "bundled list"
    else:
        assert not used & plugins, f"{name} depends on a plugin"
        assert name in hosts or not used & hosts, f"{name} depends on the host"
print("the rules hold")

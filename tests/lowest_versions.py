"""Prints pip constraints that hold each dependency at the lowest version in pyproject.toml.

Packages that are named as arguments are left free.
"""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
del extras["dev"], extras["docs"]  # Their tools are not for users.
needs = [*project["dependencies"], *(need for extra in extras.values() for need in extra)]
names = {re.match(r"[\w.-]+", need)[0] for need in needs} - {project["name"], *sys.argv[1:]}
lowest = dict(found.groups() for need in needs if (found := re.match(r"(\S+)>=([\d.]+)", need)))
if unbounded := names - lowest.keys():
    sys.exit(f"pyproject.toml gives no lowest version of {', '.join(sorted(unbounded))}.")
for name in sorted(names):
    print(f"{name}=={lowest[name]}")

"""How much memory new processes may take."""

from pathlib import Path

import psutil

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def available_memory() -> int:
    """In bytes, within the limits that a container or a batch system sets on Linux."""
    own = psutil.Process().memory_info().rss
    rooms = [psutil.virtual_memory().available]
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []:
        group = Path(line.rpartition(":")[2].lstrip("/"))
        for folder in (group, *group.parents):
            for file in (folder / "memory.max", "memory" / folder / "memory.limit_in_bytes"):
                path = _GROUPS / file
                if path.exists() and (limit := path.read_text().strip()).isdigit():
                    rooms.append(int(limit) - own)
    return max(0, int(min(rooms)))

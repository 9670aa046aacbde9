"""The manual's `torchrun` command, on two network namespaces that are set up as Debian is."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
from training_runs import TINY_FLAGS

from bidzoo_training import checkpoint_info
from test_docs import blocks

NAMES = [f"bidzoo{os.getpid()}-{rank}" for rank in range(2)]


def ip(words):
    subprocess.run(["ip", *words.split()], check=True, capture_output=True)


@pytest.fixture
def machines():
    if not (shutil.which("ip") and shutil.which("unshare")):
        pytest.skip("It needs Linux's ip and unshare")
    try:
        try:
            for name in NAMES:
                ip(f"netns add {name}")
            ip(f"link add wire netns {NAMES[0]} type veth peer name wire netns {NAMES[1]}")
        except subprocess.CalledProcessError as error:
            pytest.skip(f"It needs the right to make network namespaces: {error.stderr}")
        for rank, name in enumerate(NAMES):
            for words in (
                f"addr add 10.0.0.{rank + 1}/24 dev wire",
                "link set wire up",
                "link set lo up",
            ):
                ip(f"-n {name} {words}")
        yield
    finally:
        for name in NAMES:
            subprocess.run(["ip", "netns", "del", name], capture_output=True)


@pytest.mark.usefixtures("machines")
def test_two_machines_whose_own_names_are_loopbacks_train_together(tmp_path):
    (command,) = (line for line in blocks("docs/guides/training.md", "bash") if "torchrun" in line)
    command = command.strip().replace("HOST", "node0").replace("per-node 4", "per-node 1")
    command = command.replace(
        "torchrun", shlex.join([sys.executable, "-m", "torch.distributed.run"])
    )
    variables = {name: text for name, text in os.environ.items() if name != "GLOO_SOCKET_IFNAME"}
    nodes = []
    for rank, name in enumerate(NAMES):
        hosts = f"127.0.0.1 localhost\n127.0.1.1 node{rank}\n10.0.0.{2 - rank} node{1 - rank}\n"
        (tmp_path / name).write_text(hosts)
        own = command.replace("--node-rank 0", f"--node-rank {rank}")
        script = f"hostname node{rank} && mount --bind {name} /etc/hosts && exec {own} "
        script += shlex.join([*TINY_FLAGS, "--out", f"run{rank}"])
        inside = ["ip", "netns", "exec", name, "unshare", "--uts", "--mount", "sh", "-c", script]
        nodes.append(subprocess.Popen(inside, cwd=tmp_path, env=variables))
    try:
        assert [node.wait(timeout=300) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()
    assert checkpoint_info(tmp_path / "run0" / "policy.safetensors").steps >= 12_000

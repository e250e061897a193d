"""Nodes made of namespaces: each has its own name, processes, mounts, /dev/shm and network.

A node's network leads only to the other nodes of its cluster. When a node's first process ends,
the kernel removes its processes, mounts and links, so nothing is left to clean up."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import harness
import pytest
from actor import is_alive, wait_until

NAMESPACES = ["--uts", "--net", "--mount", "--pid"]
SUBNET = "192.0.2"  # reserved for examples
# As process 1, the shell reaps orphans. It ends when its input does, so at the latest with pytest.
BOOT = """set -e; hostname "$0"; ip link set lo up
mount -t tmpfs shm /dev/shm; mount -t sysfs sys /sys; mount --bind "$1" /etc/hosts
echo up; cat; exit"""
REMOTE_SHELL = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1; shift
case $host in
{}
esac
"""


class Node:
    """`parent` is the node from which this one can be entered, if not the real machine."""

    def __init__(self, name, hosts, parent=None):
        self.name = name
        self.holder = (parent or harness).start(
            "unshare", *NAMESPACES, "--kill-child", "--mount-proc", "bash", "-c", BOOT, name,
            hosts, stdin=subprocess.PIPE)
        assert self.holder.stdout.readline() == "up\n", self.holder.communicate()[1]
        self.pid = self.holder.pid
        while self.proc("comm").read_text() != "bash\n":
            self.pid = int(self.proc(f"task/{self.pid}/children").read_text())
        status = dict(line.split(":", 1) for line in self.proc("status").read_text().splitlines())
        self.pid_in_parent = status["NSpid"].split()[-2]

    def proc(self, name):
        return Path(f"/proc/{self.pid}/{name}")

    def start(self, *command, cwd="/", **options):
        return harness.start("nsenter", "--target", self.pid, *NAMESPACES, f"--wdns={cwd}",
                             *command, **options)

    def run(self, *command, status=0, timeout=60, **options):
        return harness.finish(self.start(*command, **options), status, timeout)

    def kill(self, pids):
        self.run("sh", "-c", 'kill -KILL "$@"', "sh", *pids, status=None)

    def pids_of(self, word):
        """The node's processes whose command has this first or second word."""
        found = []
        for pid in filter(str.isdigit, os.listdir(self.proc("root/proc"))):
            with contextlib.suppress(OSError):
                command = self.proc(f"root/proc/{pid}/cmdline").read_bytes()
                if word.encode() in command.split(b"\0")[:2]:
                    found.append(pid)
        return found

    def mount_small_disk(self, path, size):
        path.mkdir()
        self.run("mount", "-t", "tmpfs", "-o", f"size={size}", "small", path)

    def mount_network_disk(self, store, path):
        """Shows the folder `store` at `path` through FUSE; returns the server."""
        if not os.access("/dev/fuse", os.R_OK | os.W_OK):
            pytest.skip("needs /dev/fuse")
        store.mkdir()
        path.mkdir()
        server = self.start("bindfs", "-f", store, path)
        wait_until(lambda: f" {path} fuse" in self.proc("mounts").read_text())
        return server

    def power_off(self):
        if self.holder.poll() is None:
            os.kill(self.pid, signal.SIGKILL)
            self.holder.communicate()
            wait_until(lambda: not is_alive(self.pid))


class Cluster:
    """A front end, which holds the switch and can enter the nodes that are added to it."""

    def __init__(self, folder):
        if harness.run("unshare", *NAMESPACES, "--fork", "true", status=None).returncode != 0:
            pytest.skip("needs root, to make namespaces")
        self.hosts, self.remote_shell = folder / "hosts", folder / "remote-shell"
        self.hosts.write_text("127.0.0.1 localhost\n")
        self.nodes, self.logins = {}, []
        self.front = Node("front", self.hosts)
        self.front.run("ip", "link", "add", "eth0", "type", "bridge")
        self.connect(self.front)

    def connect(self, node):
        self.nodes[node.name] = node
        address = f"{SUBNET}.{len(self.nodes)}"
        with self.hosts.open("a") as hosts:
            hosts.write(f"{address} {node.name}\n")
        node.run("sh", "-ec", f"ip address add {address}/24 dev eth0; ip link set eth0 up")

    def add(self, name, setting=""):
        """Like ssh, the remote shell passes on no environment. `setting` is the node's own."""
        node = Node(name, self.hosts, self.front)
        self.front.run("ip", "link", "add", "name", name, "up", "master", "eth0", "type", "veth",
                       "peer", "name", "eth0", "netns", node.pid_in_parent)
        self.connect(node)
        self.logins.append(f"{name}) exec nsenter --target {node.pid_in_parent} "
                           f"{' '.join(NAMESPACES)} env -i PATH=/usr/bin:/bin HOME=/ {setting} "
                           'sh -c "$*" ;;')
        self.remote_shell.write_text(REMOTE_SHELL.format("\n".join(self.logins)))
        self.remote_shell.chmod(0o755)
        return node

    def mpirun(self, ranks_a_node, family):
        """A launcher that fills all nodes but the front end. MPICH's messages go through System V
        memory, which the nodes share: over UCX's TCP, MPICH 4.0 can hang in MPI_Finalize."""
        names = list(self.nodes)[1:]
        hosts = ",".join(f"{name}:{ranks_a_node}" for name in names)
        return [*harness.mpirun(ranks_a_node * len(names), family), *{
            "openmpi": ["--host", hosts, "--mca", "plm_rsh_agent", self.remote_shell,
                        "--mca", "plm_rsh_no_tree_spawn", "1", "--mca", "btl", "self,vader,tcp",
                        "--mca", "oob_tcp_if_include", "eth0",
                        "--mca", "btl_tcp_if_include", "eth0"],
            "mpich": ["-hosts", hosts, "-launcher", "rsh", "-launcher-exec", self.remote_shell,
                      "-iface", "eth0", "-genv", "UCX_TLS", "self,sysv"],
        }[family]]

    def power_off(self):
        for node in reversed(self.nodes.values()):
            node.power_off()

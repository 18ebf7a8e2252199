"""The manual's recipes for GNU parallel, over ssh to two servers on loopback that stand for two hosts."""

import os
import shutil
import socket
import subprocess
import time

import pytest

from cluster import KINDS, QUERY, example, make_inputs, make_saboteur, one_machine


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    """Each host has its own home, and only the static programs on its PATH."""
    root = tmp_path_factory.mktemp("hosts")
    programs = make_saboteur(root / "programs")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / key], check=True)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    servers, client = [], ""
    for name in ("web1", "web2"):
        (root / name / "logs").mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (root / f"{name}.conf").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\nPidFile none\n"
            f"StrictModes no\nPasswordAuthentication no\nSetEnv HOME={root}/{name}\n"
            f'ForceCommand cd && PATH={programs}:/usr/bin:/bin && eval "$SSH_ORIGINAL_COMMAND"\n')
        servers.append(subprocess.Popen(["/usr/sbin/sshd", "-D", "-e", "-q", "-f", root / f"{name}.conf"]))
        client += f"Host {name}\n HostName 127.0.0.1\n Port {port}\n HostKeyAlias both\n"
    (root / "known").write_text("both " + (root / "host.pub").read_text())
    (root / "client").write_text(f"{client}Host *\n IdentityFile {root}/user\n UserKnownHostsFile {root}/known\n BatchMode yes\n"
                                 " KexAlgorithms curve25519-sha256\n")
    ssh = f"{shutil.which('ssh')} -F {root}/client"
    try:
        for name in ("web1", "web2"):
            deadline = time.monotonic() + 10
            while subprocess.run([*ssh.split(), name, "true"], capture_output=True).returncode:
                assert time.monotonic() < deadline
        yield root, os.environ | {"PARALLEL_SSH": ssh, "PARALLEL_HOME": str(root), "PARALLEL": "--will-cite -j2"}
    finally:
        for server in servers:
            server.terminate()


def run_recipe(script, folder, environment):
    return subprocess.run(["bash", "-c", script], cwd=folder, env=environment, capture_output=True, timeout=200)


@pytest.mark.parametrize("kind", KINDS)
def test_splits_give_one_machines_answer_though_a_task_is_killed(hosts, tmp_path, kind):
    root, environment = hosts
    inputs = make_inputs(tmp_path, kind)
    script = example("GNU parallel", 1).replace("64", "5").replace("/shared", str(tmp_path))
    if kind == "parquet":
        script = script.replace("splitlines", "colscan")
    (root / "programs/armed").touch()
    result = run_recipe(script, tmp_path, environment)
    assert not (root / "programs/armed").exists()
    assert (result.returncode, result.stdout) == (0, one_machine(inputs, QUERY))


def test_logs_on_each_host(hosts, tmp_path):
    root, environment = hosts
    inputs = make_inputs(tmp_path, "plain")
    logs = [shutil.copy(path, root / name / "logs/access.log") for path, name in zip(inputs, ("web1", "web2"))]
    script = example("GNU parallel", 2)
    (root / "programs/armed").touch()
    result = run_recipe(script, tmp_path, environment)
    assert not (root / "programs/armed").exists()
    assert (result.returncode, result.stdout) == (0, one_machine(inputs, QUERY))
    with open(logs[0], "a") as log:
        log.write("junk\n")
    result = run_recipe(script, tmp_path, environment)
    assert (result.returncode, result.stdout) == (3, one_machine(inputs, QUERY))
    os.remove(logs[1])
    result = run_recipe(script, tmp_path, environment)
    assert result.returncode not in (0, 3) and not result.stdout

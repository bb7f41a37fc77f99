"""A private PostgreSQL cluster on loopback.

Import both fixtures where they are needed: `from tests.postgres import cluster, postgres_url`.
"""

import atexit
import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import require

PASSWORD = "not-for-showing"
_POOLER = """\
[databases]
* = host=127.0.0.1 port={server} user=ruleout password={password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
log_connections = 0
log_disconnections = 0
"""


def programs():
    """The folder that holds the server's programs. Debian keeps it off the PATH."""
    found = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and os.path.dirname(os.path.realpath(found[-1]))


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self):
        self.bin = require(programs(), "PostgreSQL")
        require(find_spec("psycopg"), "psycopg")
        # PostgreSQL refuses to run as root, and its user cannot enter pytest's own folders.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = tempfile.mkdtemp(prefix="ruleout-pg-")
        self.data = os.path.join(self.folder, "data")
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = _free_port()
        self._numbers = itertools.count()
        secret = os.path.join(self.folder, "password")
        with open(secret, "w") as file:
            file.write(PASSWORD)
        os.chmod(secret, 0o644)
        login = "--username=ruleout", f"--pwfile={secret}", "--auth=scram-sha-256"
        self._run("initdb", self.data, *login, "--no-sync", "--no-locale", "--encoding=UTF8")
        with open(os.path.join(self.data, "postgresql.conf"), "a") as file:
            file.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n")
            file.write("unix_socket_directories = ''\nshared_buffers = 32MB\n")
        self.start()

    def _run(self, program, *words, check=True, **options):
        command = [os.path.join(self.bin, program), *words]
        done = subprocess.run(
            command,
            user=self.user,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=180,
            **options,
        )
        assert not (check and done.returncode), done.stdout + done.stderr

    def start(self, **options):
        log = os.path.join(self.folder, "log")
        self._run("pg_ctl", "start", "-D", self.data, "-l", log, **options)

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash: the next start has to recover from the log."""
        self._run("pg_ctl", "stop", "-D", self.data, "-m", mode)

    def remove(self):
        self._run("pg_ctl", "stop", "-D", self.data, "-m", "immediate", check=False)
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://ruleout:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def pooled(self, url):
        """The same database through pgbouncer, whose two sessions take turns by transaction."""
        program = require(
            shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer"), "pgbouncer"
        )
        port, settings = _free_port(), Path(self.folder, "pgbouncer.ini")
        settings.write_text(_POOLER.format(server=self.port, port=port, password=PASSWORD))
        words = [program, settings]
        with subprocess.Popen(words, user=self.user, stderr=subprocess.PIPE, text=True) as pooler:
            try:
                assert any("process up" in line for line in pooler.stderr)
                yield url.replace(f":{self.port}/", f":{port}/")
            finally:
                pooler.kill()

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)


@cache
def _shared_cluster():
    """One for the process: each module that imports a fixture gets a copy of that fixture."""
    started = Cluster()
    atexit.register(started.remove)
    started.sql("CREATE DATABASE reused")
    return started


@pytest.fixture
def cluster():
    return _shared_cluster()


@pytest.fixture
def postgres_url(cluster):
    """The URL of a database with no store in it. Emptying one is far quicker than making one."""
    cluster.sql(
        """SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'reused'
            AND pid <> pg_backend_pid() AND backend_type = 'client backend';
        DROP SCHEMA IF EXISTS ruleout CASCADE""",
        "reused",
    )
    return cluster.url("reused")

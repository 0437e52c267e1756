"""The real binary under the limits of a small machine. Needs util-linux's `prlimit` and `setpriv`."""

import os
import resource
import subprocess

from support.program import Veduta

KB, MB = 1 << 10, 1 << 20
MEMORY, CPU_SECONDS, WALL_SECONDS = 1024 * MB, 60, 180
# Root ignores permissions until it gives up the capability to.
AS_A_USER = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"] if os.geteuid() == 0 else []


class Confined(Veduta):
    """Every call has a cap on memory and time, obeys file permissions, and must not crash."""

    def spawn(self, *arguments, room="unlimited", **options):
        """No file can grow beyond `room` bytes, which stands in for a full disk."""
        limits = [f"--data={MEMORY}", f"--cpu={CPU_SECONDS}", f"--fsize={room}:", "--core=0"]
        command = [*AS_A_USER, "prlimit", *limits, self.binary, *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        # The child keeps Python's ignoring of SIGXFSZ, so a write past `room` fails instead of killing it.
        self.process = subprocess.Popen(
            command, cwd=self.folder, env=self.env, text=True, restore_signals=False, **(pipes | options)
        )
        return self.process

    def __call__(self, *arguments, stdin="", **options):
        return finished(self.spawn(*arguments, **options), stdin)

    def leave_room(self, room=resource.RLIM_INFINITY):
        """Fills or frees the disk under the latest process."""
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))


def finished(process, stdin=""):
    try:
        stdout, stderr = process.communicate(stdin, timeout=WALL_SECONDS)
    finally:
        process.kill()
    assert process.returncode in (0, 1, 2, 3) and "panicked" not in (stderr or ""), stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def assert_refused(done, code, *words):
    assert done.returncode == code, done.stderr
    assert all(word in done.stderr for word in words), done.stderr


def sparse(path, size, head=b""):
    """A large file that takes no time to write, and no room."""
    with path.open("wb") as file:
        file.write(head)
        file.truncate(size)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}

"""Choose how kernels are confined on this machine."""

import sys
from pathlib import Path

from abs_sandbox.confinement import bubblewrap, landlock
from abs_sandbox.outcome import SandboxError

CHOICES = ("auto", "required", "bubblewrap", "landlock", "none")
WARNINGS = {
    "none": "Steps run unconfined: they can read and change your files and use the network.",
    "landlock": "Steps are only partly confined: your files are closed to them, but not the whole network. "
    "Install bubblewrap or libseccomp.",
}

_PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SETTINGS = (
    *("ld.so.cache", "alternatives", "fonts", "localtime", "timezone"),
    *("mime.types", "os-release", "matplotlibrc", "ssl/certs", "ssl/openssl.cnf"),
)


def system_paths() -> list[Path]:
    """Programs, libraries and public settings. Not all of /usr or /etc, which also hold projects and keys."""
    paths = [Path(base, name) for base in ("/", "/usr", "/usr/local") for name in _PROGRAMS]
    paths += [Path("/etc", name) for name in _SETTINGS]
    paths += map(Path, ("/sys/devices/system/cpu", "/var/cache/fontconfig", "/nix/store"))
    return [path for path in paths if path.exists()]


def choose(wanted: str) -> str:
    """The level that will be in force."""
    if wanted == "none":
        return "none"
    linux = sys.platform == "linux"
    if wanted != "landlock" and linux and bubblewrap.works():
        return "bubblewrap"
    if wanted == "bubblewrap":
        raise SandboxError(
            "bubblewrap is not installed or may not run here. Install it, or use confinement 'auto'."
        )
    if linux and landlock.version():
        if landlock.seccomp_filter():
            return "landlock+seccomp"
        if wanted != "required":
            return "landlock"
    if wanted == "auto":
        return "none"
    if wanted == "landlock":
        raise SandboxError("This system has no Landlock (Linux 5.13 or later). Use confinement 'auto'.")
    raise SandboxError(
        "Confinement is required, and this system offers neither bubblewrap nor Landlock with seccomp. "
        "On Linux install bubblewrap; elsewhere run inside a container."
    )

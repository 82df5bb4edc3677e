"""Steps that misbehave, each with the fault and the words that its outcome must hold."""

from abs_sandbox import Limits

LIMITS = Limits(memory=200 * 2**20, disk=8 * 2**20, processes=8, output=1000)
SETUP = "import ctypes, os, signal, subprocess, sys, time"
DAEMON = "subprocess.run('sleep 600 &', shell=True, start_new_session=True)"
HOG = "import time; x = b'x' * 120 * 2**20; time.sleep(600)"

FAULTS = {
    "endless loop": ("while True: pass", "timeout", "time limit"),
    "swallowed interrupt": (
        "while True:\n    try: time.sleep(9)\n    except BaseException: pass",
        "timeout",
        "time limit",
    ),
    "long C call": ("sum(range(10**12))", "timeout", "time limit"),
    "exit": ("os._exit(3)", "crash", "exit code 3"),
    "segmentation fault": ("ctypes.string_at(0)", "crash", "SIGSEGV"),
    "crash beside a daemon": (
        f"{DAEMON}\nif os.fork(): os._exit(4)\ntime.sleep(600)",
        "crash",
        "exit code 4",
    ),
    "memory": ("x = []\nwhile True: x.append(bytearray(2**24))", "memory", "200 MB"),
    "memory of subprocesses": (
        f"[subprocess.Popen([sys.executable, '-c', {HOG!r}]) for _ in range(3)]; time.sleep(600)",
        "memory",
        "200 MB",
    ),
    "one large file": ("file = open('a', 'wb')\nwhile True: file.write(bytes(2**20))", "disk", "8 MB"),
    "many files": (
        "for n in range(20): open(str(n), 'wb').write(bytes(2**20))\ntime.sleep(600)",
        "disk",
        "8 MB",
    ),
    "processes": (f"for _ in range(20): {DAEMON}\ntime.sleep(600)", "processes", "more than 8"),
}

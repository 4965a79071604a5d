"""attached.py WICK [OPTION...] -- COMMAND: runs a command once `wick attach` has joined it."""
import os
import subprocess
import sys

split = sys.argv.index("--")
wick, *options = sys.argv[1:split]
gate, release = os.pipe()
with subprocess.Popen(["sh", "-c", f'read -r _ <&{gate}; exec "$@" {gate}<&-', "sh",
                       *sys.argv[split + 1:]], pass_fds=[gate]) as command, \
        subprocess.Popen([wick, "attach", str(command.pid), *options],
                         stderr=subprocess.PIPE) as attached:
    attached.stderr.readline()
    os.close(release)
    said = attached.stderr.read()
sys.exit(said.decode() if attached.returncode else
         command.returncode if command.returncode >= 0 else 128 - command.returncode)

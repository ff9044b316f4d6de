import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def start_launch(*flags, cwd=ROOT, **environment):
    command = [sys.executable, ROOT / "launch.py", f"--config={ROOT / 'configs/smoke.py'}", *flags]
    return subprocess.Popen(command, cwd=cwd, env=os.environ | environment, stderr=subprocess.PIPE, text=True)


def launch(*flags, **options):
    """Runs the smoke config to its end, and returns the exit status and the log."""
    process = start_launch(*flags, **options)
    log = process.communicate()[1]
    return process.returncode, log


def logged_losses(workdir):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.util.tensor_util import make_ndarray

    events = EventAccumulator(str(workdir / "tensorboard"), {"tensors": 0}).Reload()
    tags = [tag for tag in events.Tags()["tensors"] if tag.startswith("train/")]
    return {tag[6:]: [float(make_ndarray(event.tensor_proto)) for event in events.Tensors(tag)] for tag in tags}

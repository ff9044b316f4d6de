#!/usr/bin/env bash
# Installs the committed code from a wheel and from a git URL, each in a new environment, and runs the main job there.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$checkout" clone
cp -r clone/examples .
"$python" -m pip wheel --quiet --no-deps --wheel-dir=wheels ./clone
rm -rf clone

for source in wheels/*.whl "git+file://$checkout"; do
  rm -rf env cache answers
  "$python" -m venv env
  env/bin/pip install --quiet "$source"
  env/bin/python -c 'import importlib.util as util; assert not util.find_spec("tensorflow")'
  env/bin/ifs-jax --version
  # The audit hook turns any use of the network into a failure.
  IFS_JAX_CACHE=cache env/bin/python -c '
import sys
from ifs_jax.cli import main

def refuse_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        sys.exit("infer used the network")

sys.addaudithook(refuse_network)
sys.exit(main(["infer", "examples", "--out=answers"]))' > answers.txt
  test "$(grep -c ': match' answers.txt)" = 5
  env/bin/ifs-jax render answers/plant.json --out=plant.svg
  test -s answers/report.html
  echo "works: $source"
done

#!/usr/bin/env bash
# Prints the path of a Python that has packages/python-package.txt, and first makes one if need be.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
environment=$root/build/python-environment
list=$root/packages/python-package.txt

if ! cmp --silent "$list" "$environment/installed.txt"; then
  echo "Installing Python packages into $environment" >&2
  /usr/bin/python3 -m venv "$environment" >&2
  "$environment/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    --requirement "$list" </dev/null >&2
  cp "$list" "$environment/installed.txt"
fi
echo "$environment/bin/python"

#!/usr/bin/env bash
# Runs the seeded random problems. Usage: properties.sh GRISM_SWEEP
set -euo pipefail

if [[ -n ${GRISM_LONG_TESTS-} ]]; then
  exec "$1" --jobs "$(nproc)" small small-convolution planes large:1-40 large-convolution:1-10 \
    c2c:1-128 r2c:1-128 c2r:1-128
fi
exec "$1" small:1-24 small-convolution:1-6 planes:1-3

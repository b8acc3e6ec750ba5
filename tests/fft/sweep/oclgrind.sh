#!/usr/bin/env bash
# Runs random problems on a simulated small device that sees races, stray accesses and misuse of
# the API. Usage: oclgrind.sh GRISM_SWEEP [SET...]
set -euo pipefail

if ! command -v oclgrind >/dev/null; then
  echo "Skipped: Oclgrind is not installed."
  exit 77
fi
unraced=()
if (($# == 1)); then
  unraced=(chains:{1..6} prefetched:1-8)
  if [[ -n ${GRISM_LONG_TESTS-} ]]; then
    # A simulated work-item allocates the variables of every pass in its chain. That makes minutes
    # of 7, 8 and 15, which are long round trips, so only a GPU runs those.
    unraced+=(chains:{9..14} chains:{16..24} prefetched:9-60)
    set -- "$1" --seconds 180 small:1001-1300 small-{convolution,round-trip,reduction}:1001-1060 planes:1001-1030
  else
    set -- "$1" small:1001-1022 small-{convolution,round-trip,reduction}:1001-1006 planes:1001-1002
  fi
fi

folder=$(mktemp -d)
trap 'cat "$folder/log"; rm -r "$folder"' EXIT
# Oclgrind cannot run all that its optimiser makes, so neither that nor a cached binary is used.
simulate() {
  env -u GRISM_DEVICE XDG_CACHE_HOME="$folder" oclgrind --build-options -cl-opt-disable \
    --check-api --max-errors 5 --max-wgsize 64 --local-mem-size 16384 --log "$folder/log" "$@"
  # It exits with 0 whatever it finds.
  [[ ! -s $folder/log ]]
}
simulate --data-races "$@"
# A chain needs its groups in order, and the check for races does not know its counters. Nor does
# it know that the load which stands in for a prefetch is thrown away.
for trial in "${unraced[@]}"; do
  simulate --num-threads 1 "$1" "$trial"
done

# This check is slow, and reports trials that are clean alone if they follow others in a process.
if [[ -n ${GRISM_LONG_TESTS-} ]]; then
  for trial in small:{1001..1022} small-convolution:{1001..1006} planes:{1001..1002}; do
    simulate --uninitialized "$1" "$trial"
  done
fi

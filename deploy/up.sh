#!/usr/bin/env bash
# The three services as processes on loopback. When one ends, or on Ctrl-C, they all do.
arduo=${1:-arduo}
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
"$arduo" serve syntax &
"$arduo" serve embedding &
"$arduo" serve regression --syntax 127.0.0.1:50052 --embedding 127.0.0.1:50053 &
wait -n

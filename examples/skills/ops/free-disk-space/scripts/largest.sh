#!/bin/sh
# The ten largest folders under $1.
du -xk "$1" 2>/dev/null | sort -rn | head -10

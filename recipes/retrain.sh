#!/usr/bin/env bash
# Continues training the shipped networks and exports them to OUTPUT/model. Rerun it to resume.
# See "The shipped weights" in docs/training.md.
set -euo pipefail
if [ $# -lt 5 ]; then
  echo "usage: $0 ASSETS LINES PAGES OUTPUT MINUTES [OPTIONS FOR inkread train]" >&2
  exit 2
fi
recipes=$(dirname "$0") assets=$1 lines=$2 pages=$3 output=$4 minutes=$5
shift 5

[ -d "$output/browser" ] ||
  python "$recipes/browser_pages.py" "$assets" "$output/browser" --pages "${BROWSER_PAGES:-3000}"
[ -d "$output/crops/browser" ] ||
  python "$recipes/detected_crops.py" "$output/browser" "$output/crops/browser" --doubtful --weight 2
for set in "$pages"/*/train; do
  crops=$output/crops/$(basename "$(dirname "$set")")
  [ -d "$crops" ] || python "$recipes/detected_crops.py" "$set" "$crops"
done

# train ROLE PRESET SETTINGS PERCENT OPTIONS...
train() {
  local folder=$output/$1 preset=$2 settings=$recipes/$3.toml share=$4
  shift 4
  [ -f "$folder/manifest.json" ] ||
    python -m inkread train "$preset" --from shipped --settings "$settings" --output "$folder" \
      --set "data.assets=$assets" --minutes "$(python -c "print($minutes * $share / 100)")" "$@" ||
    [ -f "$folder/manifest.json" ] # the status is 1 too if a few labels were left out
}

if python -c 'import sys, torch; sys.exit(not torch.cuda.is_available())'; then
  train recognizer scatter-fast recognizer 80 --data "$lines" --data "$output/crops" "$@"
  train detector ctpn-fast detector 20 --data "$pages" "$@"
  runs=("$output/recognizer" "$output/detector")
else # a CPU is too slow to improve the detector
  train recognizer scatter-fast recognizer-cpu 100 --data "$lines" --data "$output/crops" "$@"
  runs=("$output/recognizer")
fi
python -m inkread export "${runs[@]}" --data "$pages" --data "$lines" --output "$output/model"

#!/bin/sh
# Stands in for Entire's `session attach` and `session info`. ENTIRE_MOOD makes it do nothing, fail or hang.
set -e
case $ENTIRE_MOOD in
  idle) exit 0 ;;
  failing) echo 'It broke.' >&2; exit 1 ;;
  hanging) sleep 600 ;;
esac
ref=refs/entire/checkpoints/f6/a1b2c3d4e5f6
if [ "$2" = info ]; then
  git rev-parse --verify --quiet $ref > /dev/null
  echo '{"last_checkpoint_id": "a1b2c3d4e5f6"}'
  exit
fi
case $5 in
  claude-code) file=$HOME/.claude/projects/$(pwd | sed 's/[^a-zA-Z0-9]/-/g')/$3.jsonl ;;
  codex) file=$(ls "$HOME"/.codex/sessions/*/*/*/rollout-*-"$3".jsonl) ;;
  pi) file=$(ls "$HOME/.pi/agent/sessions/-$(pwd | tr / -)--"/*_"$3".jsonl) ;;
esac
test -f "$(git rev-parse --show-toplevel)/.entire/settings.json"
git rev-parse --verify --quiet HEAD
git update-ref $ref "$(git hash-object -w "$file")"

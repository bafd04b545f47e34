#!/bin/sh
# Runs `skillward` with the given arguments. With none, only says whether it is installed.
# The plugin holds no Python package, and a missing one must not stop Claude Code.

config=${CLAUDE_CONFIG_DIR:-$HOME/.claude}

# Hooks that `skillward init` or the user has set up do the same work.
grep -qsE "skillward['\\\"]* hook claude-code" "$config/settings.json" \
  "$CLAUDE_PROJECT_DIR/.claude/settings.json" "$CLAUDE_PROJECT_DIR/.claude/settings.local.json" && exit 0

runs() { [ $# != 0 ] && command -v "$1" >/dev/null; }

# `skillward init` sets SKILLWARD_COMMAND, since a desktop app has another PATH.
for command in "$SKILLWARD_COMMAND" skillward '"$HOME/.local/bin/skillward"'; do
  if eval "runs $command"; then
    [ $# = 0 ] && exit 0
    eval "exec $command \"\$@\""
  fi
done

[ $# = 0 ] && cat <<'END'
{"systemMessage": "Skillward is not guarding your skills: its plugin cannot find the `skillward` program. Run `uv tool install` on a clone of its repository, such as ~/.claude/plugins/marketplaces/skillward. If it is installed, run `skillward init`."}
END
exit 0

# Every hook of a guarded worktree is a link to this script, which ends by running the user's hook
# of the same name. `branch`, `base` and `entry` are set above.
name=${0##*/}

# Switch the guard off from here on, so that git and the user's hook see the user's own settings.
case $GIT_CONFIG_PARAMETERS in *"$entry"*)
    before=${GIT_CONFIG_PARAMETERS%%"$entry"*} after=${GIT_CONFIG_PARAMETERS#*"$entry"}
    GIT_CONFIG_PARAMETERS=$before${after# }
    GIT_CONFIG_PARAMETERS=${GIT_CONFIG_PARAMETERS% }
esac

refuse() {
    printf 'covey: %s\n  %s\n' "$1" "$2" >&2
    exit 1
}

# A new branch, a deletion and an unchanged value pass: backups and gc need them.
check_updates() {
    while read -r _ new ref; do
        case $ref in "refs/heads/$branch") continue ;; refs/heads/*) ;; *) continue ;; esac
        case $new in *[!0]*) ;; *) continue ;; esac
        # The old value that git passes is all zeros unless the caller named one.
        if now=$(git rev-parse --quiet --verify "$ref"); then
            [ "$now" = "$new" ] && continue
        else
            [ "$(git symbolic-ref --quiet HEAD)" = "$ref" ] || continue
        fi
        refuse "this worker commits on $branch only, so ${ref#refs/heads/} was not moved" \
            "your changes are kept; switch to $branch and commit there"
    done
}

check_push() {
    while read -r _ _ ref _; do
        [ "$ref" != "refs/heads/$base" ] || refuse "a worker does not push $base" \
            "commit on $branch and leave the rest to the person who started you"
    done
}

case $name:$1 in
reference-transaction:prepared) check=check_updates ;;
pre-push:*) check=check_push ;;
*) check= ;;
esac

# Asked at each call, since an install step may set core.hooksPath while the worker runs.
theirs=$(git rev-parse --git-path hooks)/$name
if [ ! -f "$theirs" ] || [ ! -x "$theirs" ] || [ "$theirs" -ef "$0" ]; then
    $check
    exit 0
fi
[ -n "$check" ] || exec "$theirs" "$@"

input=$(cat; echo .)
printf %s "${input%.}" | $check || exit
printf %s "${input%.}" 2>/dev/null | "$theirs" "$@"

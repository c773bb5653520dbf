# Bash completion for shmctl, which itself knows its verbs, options, streams and groups.

_shmctl() {
  # Bash splits words at a colon, which stream names often hold, so split the line at spaces only.
  local line=${COMP_LINE:0:COMP_POINT} typed answer word current=
  # shellcheck disable=SC2162 # A backslash is meant to quote the next character.
  read -a typed <<<"$line"
  if [[ $line != *[[:space:]] ]]; then
    current=${typed[-1]}
    unset 'typed[-1]'
  fi

  COMPREPLY=()
  mapfile -d '' -t answer < <("$1" __complete "${typed[@]:1}" 2>/dev/null)
  if [[ ${answer[0]:-} == files && $current != -* ]]; then
    compopt -o default 2>/dev/null
    return 0
  fi

  # Bash replaces only $2, the part of the current word after its last colon.
  local kept=0
  [[ $current == *"$2" ]] && kept=$((${#current} - ${#2}))
  for word in "${answer[@]:1}"; do
    [[ $word == "$current"* ]] || continue
    [[ $word != -* || $current == -* ]] || continue
    printf -v word %q "${word:kept}"
    COMPREPLY+=("$word")
  done
}

complete -F _shmctl shmctl

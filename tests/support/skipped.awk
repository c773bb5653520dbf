# Reads CTest's LastTest.log and lists what GoogleTest and pytest skipped, grouped by reason.

function skip(count, name, reason) {
  if (!(reason in total)) order[++reasons] = reason
  total[reason] += count
  if (!((reason, name) in listed)) names[reason] = names[reason] "\n      " name
  listed[reason, name] = 1
}

/^[0-9]+\/[0-9]+ Test: / { test = $0; sub(/^[^ ]+ Test: /, "", test) }

# GoogleTest: "file:line: Skipped", then the reason.
reason_follows { skip(1, test, $0); reason_follows = 0 }
/: Skipped$/ { reason_follows = 1 }

# pytest: "SKIPPED [count] file:line: reason".
/^SKIPPED \[[0-9]+\] / {
  reason = $0
  sub(/^[^ ]+ [^ ]+ [^ ]+ /, "", reason)
  split($3, place, ":")
  skip(substr($2, 2) + 0, test " (" place[1] ")", reason)
}

END {
  print reasons ? "\nSkipped, and why:" : "\nNo test was skipped."
  for (i = 1; i <= reasons; i++) print "  " total[order[i]] " skipped: " order[i] names[order[i]]
}

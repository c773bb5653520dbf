# Reads CTest's LastTest.log and lists what GoogleTest and pytest skipped, with the reasons.

function report(reason) {
  if (++count == 1) print "\nSkipped, and why:"
  print "  " test ": " reason
}

/^[0-9]+\/[0-9]+ Test: / { test = $0; sub(/^[^ ]+ Test: /, "", test) }
reason_follows { report($0); reason_follows = 0 }
/: Skipped$/ { reason_follows = 1 }
/^SKIPPED \[[0-9]+\] / { report(substr($0, length("SKIPPED ") + 1)) }

END { if (count == 0) print "\nNo test was skipped." }

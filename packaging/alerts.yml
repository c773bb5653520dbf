# Sample Prometheus alert rules for `shmctl metrics`. Set the thresholds to suit your traffic.
# On the host that alerts, `shmctl doctor` names the cause and the command that mends it.
groups:
  - name: shmstream
    rules:
      - alert: ShmstreamUnreadable
        expr: shmstream_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Stream {{ $labels.stream }} cannot be opened"

      - alert: ShmstreamFull
        expr: shmstream_full == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Stream {{ $labels.stream }} is full, and its producers wait or fail"

      - alert: ShmstreamDurableMarkStuck
        expr: shmstream_unsynced_entries > 0 and increase(shmstream_durable_entries_total[2m]) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Entries of {{ $labels.stream }} are not reaching the disk"

      - alert: ShmstreamCheckpointerFailing
        expr: shmstream_checkpointer_failing == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The checkpointer of {{ $labels.stream }} cannot write"

      - alert: ShmstreamLagGrowing
        expr: shmstream_group_lag_entries > 10000 and deriv(shmstream_group_lag_entries[5m]) >= 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Group {{ $labels.group }} of {{ $labels.stream }} is not catching up"

      - alert: ShmstreamPendingTooLong
        expr: shmstream_group_oldest_pending_seconds > 300
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "A member of {{ $labels.group }} on {{ $labels.stream }} sits on an entry"

      - alert: ShmstreamEntriesMissed
        expr: increase(shmstream_group_missed_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Entries of {{ $labels.stream }} were dropped before {{ $labels.group }} read them"

      - alert: ShmstreamDeadLetters
        expr: shmstream_dead_letters > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Stream {{ $labels.stream }} has dead letters"

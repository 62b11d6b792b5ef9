# Alert rules for the metrics of `dlq check --format prometheus`.
# Thresholds live in the dlq config, so these rules mostly pass on its verdict.
groups:
  - name: dlq
    rules:
      - alert: DeadLetterQueueCritical
        expr: (dlq_status == 2) * on (instance, broker, queue) group_left (owner, runbook) dlq_queue_info
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.queue }} is past a critical threshold"
          runbook_url: "{{ $labels.runbook }}"
      - alert: DeadLetterQueueWarning
        expr: (dlq_status == 1) * on (instance, broker, queue) group_left (owner, runbook) dlq_queue_info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.queue }} is past a warning threshold"
          runbook_url: "{{ $labels.runbook }}"
      - alert: DeadLetterQueueUnknown
        expr: (dlq_status == 3) * on (instance, broker, queue) group_left (owner, runbook) dlq_queue_info
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A figure of {{ $labels.queue }} cannot be read; `dlq check` says which"
          runbook_url: "{{ $labels.runbook }}"
      - alert: DeadLettersAboutToExpire
        expr: (dlq_time_left_seconds < 86400) * on (instance, broker, queue) group_left (owner, runbook) dlq_queue_info
        labels:
          severity: critical
        annotations:
          summary: "Retention deletes a message of {{ $labels.queue }} in {{ $value | humanizeDuration }}"
          runbook_url: "{{ $labels.runbook }}"
      - alert: DeadLetterQueueUnowned
        expr: (dlq_messages > 0) and on (instance, broker, queue) dlq_queue_info{owner=""}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.queue }} holds dead letters and has no owner"
      - alert: DeadLetterCheckFailing
        expr: dlq_check_complete == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "dlq check cannot survey the whole broker, so queues may go unwatched"
      - alert: DeadLetterCheckStale
        expr: time() - dlq_check_timestamp_seconds > 600 or absent(dlq_check_timestamp_seconds)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "dlq check has stopped running"

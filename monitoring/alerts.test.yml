# promtool test rules alerts.test.yml
rule_files:
  - alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: 'dlq_status{broker="prod", queue="orders.dlq"}'
        values: "0 0 2x20"
      - series: 'dlq_queue_info{broker="prod", queue="orders.dlq", owner="payments", runbook="https://example.org/orders"}'
        values: "1x22"
      - series: 'dlq_check_timestamp_seconds{broker="prod"}'
        values: "0 60 120x20"
    alert_rule_test:
      - eval_time: 1m
        alertname: DeadLetterQueueCritical
      - eval_time: 2m
        alertname: DeadLetterQueueCritical
        exp_alerts:
          - exp_labels:
              severity: critical
              broker: prod
              queue: orders.dlq
              owner: payments
              runbook: https://example.org/orders
            exp_annotations:
              summary: orders.dlq is past a critical threshold
              runbook_url: https://example.org/orders
      - eval_time: 10m
        alertname: DeadLetterCheckStale
      - eval_time: 20m
        alertname: DeadLetterCheckStale
        exp_alerts:
          - exp_labels:
              severity: critical
              broker: prod
            exp_annotations:
              summary: dlq check has stopped running

# Example Prometheus rules. They expect every service to be scraped under the job "hookline".
groups:
  - name: hookline
    rules:
      - alert: HooklineServiceDown
        expr: up{job="hookline"} == 0
        for: 2m
        annotations:
          summary: '{{ $labels.instance }} does not answer.'
      - alert: HooklinePublishingFails
        expr: sum(rate(hookline_http_request_seconds_count{route=~"/events(/batch)?", method="POST", status=~"5.."}[5m])) > 0
        for: 5m
        annotations:
          summary: Events are being refused. Check Postgres.
      - alert: HooklineDeliveriesLate
        expr: max(hookline_oldest_due_seconds) > 60
        for: 5m
        annotations:
          summary: Due deliveries are not being sent. Check Redis, and that there are enough workers.
      - alert: HooklineAttemptsPutOff
        expr: sum(rate(hookline_attempts_put_off_total[5m])) > 0
        for: 10m
        annotations:
          summary: Workers cannot send. Check the egress proxy and the encryption key; their log has the cause.
      - alert: HooklineMostAttemptsFail
        expr: sum(rate(hookline_attempts_total{outcome=~"dns|connection|timeout"}[10m])) / sum(rate(hookline_attempts_total[10m])) > 0.9
        for: 15m
        annotations:
          summary: Hardly any receiver is reached. Check DNS and the network of the workers.
      - alert: HooklineChoreStuck
        expr: time() - max by (chore) (hookline_chore_last_success_timestamp_seconds) > 300
        # A janitor that has just started reports 0 until its first round.
        for: 1m
        annotations:
          summary: The chore {{ $labels.chore }} has made no progress for five minutes.
      - alert: HooklineNoJanitor
        expr: absent(hookline_chore_runs_total)
        for: 5m
        annotations:
          summary: No janitor is running, so a loss of Redis would not be repaired.
      - alert: HooklineMailUnsent
        expr: max(hookline_unsent_emails{state="failing"}) > 0
        for: 15m
        annotations:
          summary: Customers' emails are not being sent, and are given up after 7 days. `hookline doctor` has the cause.
      - alert: HooklinePurgeLate
        expr: max(hookline_purge_lag_seconds) > 3600
        # Once a day the purge passes again over the old events that it had to keep, which shows as a short peak.
        for: 1h
        annotations:
          summary: Data is kept beyond its retention, and the disk fills. Check the janitor's log and the load on Postgres.
      - alert: HooklineRelayLate
        expr: hookline_relay_lag_seconds > 60
        for: 5m
        annotations:
          summary: Events wait at the relay {{ $labels.instance }}. Its log names the workspace and the cause.
      - alert: HooklineRelayFails
        # A relay that cannot read its source sees no lag.
        expr: rate(hookline_relay_failures_total[2m]) > 0
        for: 10m
        annotations:
          summary: The relay {{ $labels.instance }} keeps failing to read its source or to publish. Its log has the cause.

# Alerts for "dejabug serve". The times suit a schedule of 15 minutes; stretch
# them for a slower one. Replicas of one bot must share the label "job".
groups:
  - name: dejabug
    rules:
      - alert: DejabugAbsent
        expr: absent(dejabug_last_success_timestamp_seconds)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Prometheus finds no dejabug.
          description: The pod is down, or is not scraped. New CI failures are not being filed.

      - alert: DejabugSilent
        expr: time() - max by (job) (dejabug_last_success_timestamp_seconds) > 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: dejabug has not finished a clean cycle for hours.
          description: Read its log, and run "dejabug check".

      - alert: DejabugCyclesFailing
        expr: sum by (job) (increase(dejabug_cycles_total{result="error"}[1h])) > 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most of dejabug's cycles in the last hour failed.
          description: Read its log, and run "dejabug check".

      - alert: DejabugSourceDown
        expr: max by (job, source) (dejabug_source_up) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: dejabug cannot read the source {{ $labels.source }}.
          description: Its runs are not counted until it is back. Run "dejabug check".

      - alert: DejabugTrackerDown
        expr: max by (job, tracker) (dejabug_tracker_up) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: dejabug cannot use the tracker {{ $labels.tracker }}.
          description: Its writes wait. Run "dejabug check"; the token may have expired.

      - alert: DejabugActionsStuck
        expr: max by (job) (dejabug_actions_stuck) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: A tracker refuses some of dejabug's writes.
          description: The log gives each refusal with its fix.

      - alert: DejabugPaused
        expr: max by (job) (dejabug_paused) == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: dejabug has been paused for a day.
          description: Run "dejabug resume" if the pause was forgotten.

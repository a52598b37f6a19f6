# promtool test rules deploy/prometheus/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a healthy bot raises nothing
    interval: 1m
    input_series:
      - {series: 'dejabug_last_success_timestamp_seconds{job="a"}', values: 0+60x1500}
      - {series: 'dejabug_cycles_total{job="a",result="ok"}', values: 0+1x1500}
      - {series: 'dejabug_source_up{job="a",source="ci"}', values: 1x1500}
      - {series: 'dejabug_tracker_up{job="a",tracker="gh"}', values: 1x1500}
      - {series: 'dejabug_actions_stuck{job="a"}', values: 0x1500}
      - {series: 'dejabug_paused{job="a"}', values: 0x1500}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25h, exp_samples: []}

  - name: a sick bot raises all the rest
    interval: 1m
    input_series:
      - {series: 'dejabug_last_success_timestamp_seconds{job="a"}', values: 0x1500}
      - {series: 'dejabug_cycles_total{job="a",result="error"}', values: 0+1x1500}
      - {series: 'dejabug_source_up{job="a",source="ci"}', values: 0x1500}
      - {series: 'dejabug_tracker_up{job="a",tracker="gh"}', values: 0x1500}
      - {series: 'dejabug_actions_stuck{job="a"}', values: 1x1500}
      - {series: 'dejabug_paused{job="a"}', values: 1x1500}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples:
          - {labels: '{alertname="DejabugSilent"}', value: 1}
          - {labels: '{alertname="DejabugCyclesFailing"}', value: 1}
          - {labels: '{alertname="DejabugSourceDown"}', value: 1}
          - {labels: '{alertname="DejabugTrackerDown"}', value: 1}
          - {labels: '{alertname="DejabugActionsStuck"}', value: 1}
          - {labels: '{alertname="DejabugPaused"}', value: 1}

  - name: no bot at all
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="DejabugAbsent"}', value: 1}

# Replace acme/widgets. Each key of the Secret "dejabug" is a file in /run/secrets/dejabug.
sources:
  - name: actions
    type: github-actions
    repo: acme/widgets
    token_file: /run/secrets/dejabug/github-token

trackers:
  - name: github
    type: github
    repo: acme/widgets
    token_file: /run/secrets/dejabug/github-token

state:
  path: /var/lib/dejabug/dejabug.db

# The Deployment uses these two. The CronJob has a schedule of its own.
schedule: "*/15 * * * *"
server:
  listen: ":8080"
  # The triage page stays shut until you set oidc, trusted_proxy, or this for all who can reach the Service:
  # public_read: true

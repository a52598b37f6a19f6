# OpenShift gives each namespace its own user and group ids, and refuses a pod that names others.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: dejabug}
    patch: |
      - {op: remove, path: /spec/template/spec/securityContext/fsGroup}
  - target: {kind: CronJob, name: dejabug}
    patch: |
      - {op: remove, path: /spec/jobTemplate/spec/template/spec/securityContext/fsGroup}

# What the CronJob and the Deployment share. The Secret "dejabug" is yours to create.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - volume.yaml
configMapGenerator:
  - name: dejabug
    files:
      - dejabug.yaml

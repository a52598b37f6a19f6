apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - deployment.yaml
  - service.yaml
labels:
  - pairs:
      app.kubernetes.io/name: dejabug
    includeSelectors: true
images:
  - name: dejabug
    newName: registry.example.com/dejabug # where you pushed the image
    newTag: v1

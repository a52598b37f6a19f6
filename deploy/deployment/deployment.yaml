apiVersion: apps/v1
kind: Deployment
metadata:
  name: dejabug
spec:
  # One pod at a time holds the SQLite volume. More replicas need PostgreSQL.
  replicas: 1
  strategy:
    type: Recreate
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532 # makes the volume writable; the openshift component takes it out
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: dejabug
          image: dejabug
          args: [serve, --config, /etc/dejabug/dejabug.yaml]
          env:
            - name: GOMEMLIMIT # collect garbage harder before the limit below kills the pod
              value: 900MiB
          ports:
            - {name: http, containerPort: 8080}
          startupProbe: # leaves five minutes for a migration
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
            limits:
              cpu: "2"
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/dejabug, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/dejabug, readOnly: true}
            - {name: state, mountPath: /var/lib/dejabug}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap:
            name: dejabug
        - name: secrets
          secret:
            secretName: dejabug
            defaultMode: 288 # 0440
        - name: state
          persistentVolumeClaim:
            claimName: dejabug
        - name: tmp
          emptyDir:
            sizeLimit: 2Gi

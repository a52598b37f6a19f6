apiVersion: batch/v1
kind: CronJob
metadata:
  name: dejabug
spec:
  schedule: "*/15 * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      # The next cycle takes up whatever this one leaves undone.
      backoffLimit: 0
      activeDeadlineSeconds: 3600
      template:
        spec:
          restartPolicy: Never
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
              args: [run, --config, /etc/dejabug/dejabug.yaml]
              env:
                - name: GOMEMLIMIT # collect garbage harder before the limit below kills the pod
                  value: 900MiB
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

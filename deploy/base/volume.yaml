# SQLite needs a block device or a local disk. NFS and SMB will not do.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: dejabug
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi

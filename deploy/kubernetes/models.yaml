# The store of trained models, which all replicas share. Bundled models need none of it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: arduo-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}

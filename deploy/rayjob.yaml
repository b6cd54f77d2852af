# A batch job under KubeRay. First make the claim `arduo-corpus`, with the input in corpus/ and any
# store of your own models in models/. Only the head, where the driver runs, mounts it. If the job
# fails, the retry resumes.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: arduo-batch
spec:
  entrypoint: arduo batch /data/corpus -o /data/scores --ray-address auto --workers 16
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    # Ray starts no node without a token. KubeRay makes one, and gives it to every pod of the job.
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          securityContext: {runAsNonRoot: true, fsGroup: 10001}
          containers:
            - name: head
              image: arduo-batch
              env:
                - {name: ARDUO_HOME, value: /data/models}
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {memory: 4Gi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: arduo-corpus}}
    workerGroupSpecs:
      - groupName: scorers
        replicas: 4
        minReplicas: 1
        maxReplicas: 4
        rayStartParams: {num-cpus: "4"}
        template:
          spec:
            securityContext: {runAsNonRoot: true}
            containers:
              - name: worker
                image: arduo-batch
                resources:
                  requests: {cpu: "4", memory: 4Gi}
                  limits: {memory: 4Gi}

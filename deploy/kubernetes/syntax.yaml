# Headless: DNS gives every ready pod, and Arduo's clients take turns among them.
apiVersion: v1
kind: Service
metadata:
  name: arduo-syntax
spec:
  clusterIP: None
  selector: {app: arduo, service: syntax}
  ports:
    - {name: grpc, port: 50052}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: arduo-syntax
  labels: {app: arduo}
spec:
  replicas: 2
  selector:
    matchLabels: {app: arduo, service: syntax}
  template:
    metadata:
      labels: {app: arduo, service: syntax}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext: {runAsNonRoot: true, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: syntax
          image: arduo-syntax
          args:
            - --tls-cert=/secrets/tls.crt
            - --tls-key=/secrets/tls.key
            - --token-file=/secrets/token
            - --health-port=8081
            - --metrics-port=9090
          env:
            - name: ARDUO_THREADS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          ports:
            - {name: grpc, containerPort: 50052}
            - {name: metrics, containerPort: 9090}
          readinessProbe: {grpc: {port: 8081}, periodSeconds: 2}
          livenessProbe: {grpc: {port: 8081, service: liveness}, initialDelaySeconds: 10, timeoutSeconds: 10}
          resources:
            requests: {cpu: "2", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: models, mountPath: /models} # a model may bring its own parser
      volumes:
        - {name: secrets, secret: {secretName: arduo}}
        - {name: models, persistentVolumeClaim: {claimName: arduo-models}}

# Headless: DNS gives every ready pod, and Arduo's clients take turns among them.
apiVersion: v1
kind: Service
metadata:
  name: arduo-regression
spec:
  clusterIP: None
  selector: {app: arduo, service: regression}
  ports:
    - {name: grpc, port: 50051}
    - {name: https, port: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: arduo-regression
  labels: {app: arduo}
spec:
  replicas: 2
  selector:
    matchLabels: {app: arduo, service: regression}
  template:
    metadata:
      labels: {app: arduo, service: regression}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext: {runAsNonRoot: true, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: regression
          image: arduo-regression
          args:
            - --syntax=arduo-syntax:50052
            - --embedding=arduo-embedding:50053
            - --tls-ca=/secrets/ca.crt
            - --tls-cert=/secrets/tls.crt
            - --tls-key=/secrets/tls.key
            - --token-file=/secrets/token
            - --allow-host=arduo-regression
            - --allow-host=arduo-regression.$(NAMESPACE)
            - --allow-host=arduo-regression.$(NAMESPACE).svc
            - --allow-host=arduo-regression.$(NAMESPACE).svc.cluster.local
            - --health-port=8081
            - --metrics-port=9090
          env:
            - name: ARDUO_THREADS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          readinessProbe: {grpc: {port: 8081}, periodSeconds: 2}
          livenessProbe: {grpc: {port: 8081, service: liveness}, initialDelaySeconds: 10, timeoutSeconds: 10}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: models, mountPath: /models}
            - {name: tmp, mountPath: /tmp} # long HTTP replies wait there
      volumes:
        - {name: secrets, secret: {secretName: arduo}}
        - {name: models, persistentVolumeClaim: {claimName: arduo-models}}
        - {name: tmp, emptyDir: {}}

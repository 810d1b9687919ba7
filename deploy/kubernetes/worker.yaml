# The shadow workers. pod.yaml has the rest of their pods, and scaling.yaml their number.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gate-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: gate-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gate-worker}
    spec:
      terminationGracePeriodSeconds: 50
      containers:
        - name: gate
          args: [worker]
          env:
            # A request stays in the queue until its decision is stored, so a worker needs no spool.
            - {name: GATE_SPOOL_BYTES, value: "0"}
          ports:
            - {name: http, containerPort: 8001}
      volumes:
        - name: data
          emptyDir: {sizeLimit: 16Mi}
---
# Only for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: gate-worker
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: gate-worker}
  ports:
    - {name: http, port: 8001, targetPort: http}

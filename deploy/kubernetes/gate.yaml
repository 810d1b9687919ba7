# The replicas. pod.yaml has the rest of their pods, and scaling.yaml their number.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gate
spec:
  serviceName: gate-replicas
  podManagementPolicy: Parallel
  # A spool can hold the only copy of a decision, so no volume is ever deleted with its pod.
  persistentVolumeClaimRetentionPolicy: {whenScaled: Retain, whenDeleted: Retain}
  selector:
    matchLabels: {app.kubernetes.io/name: gate}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gate}
    spec:
      # 5 s for the Service to let go, 60 s for the spool, 45 s for requests in flight, and some to spare.
      terminationGracePeriodSeconds: 120
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gate}
      containers:
        - name: gate
          args: [serve]
          ports:
            - {name: http, containerPort: 8000}
          lifecycle:
            preStop:
              exec:
                command: [sh, -c, sleep 5 && gate drain --timeout 60]
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        # Twice spool_bytes.
        resources:
          requests: {storage: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: gate
spec:
  selector: {app.kubernetes.io/name: gate}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: gate-replicas
spec:
  clusterIP: None
  # Prometheus finds the pods here, and one that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: gate}
  ports:
    - {name: http, port: 8000, targetPort: http}

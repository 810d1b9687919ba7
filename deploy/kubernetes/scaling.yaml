# The workloads name no `replicas`: each apply would undo the autoscaler's choice.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gate
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: gate}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    # With the `fast` verifier a process can use only one of its two cores, so the target is under half.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 40}
  behavior:
    # Slowly, so that a short outage of Redis is over before a spool has to be drained.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 180}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gate-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gate-worker}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 40}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gate
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: gate}

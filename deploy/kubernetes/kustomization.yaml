# Needs your image, your Redis (in gate.toml) and a secret named `gate`: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gate
resources:
  - gate.yaml
  - worker.yaml
  - scaling.yaml
images:
  - name: rag-release-gate
    newName: rag-release-gate
    newTag: 0.1.0
configMapGenerator:
  # Its name carries a hash, so a change of settings rolls the pods.
  - name: gate
    files: [gate.toml]
patches:
  - path: pod.yaml
    target: {kind: StatefulSet|Deployment}

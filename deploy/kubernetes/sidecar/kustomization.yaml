# A writer with partitiond beside it. Put your own workload in place of writer.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - writer.yaml
patches:
  - path: sidecar.yaml
    target:
      kind: Deployment
      name: writer

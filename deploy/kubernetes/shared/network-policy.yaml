apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: partitiond
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: partitiond
  # The server contacts nothing, so no egress is allowed.
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              partitiond-client: "true"
      ports:
        - port: 50051
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: 9464

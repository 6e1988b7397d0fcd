# Stands in for your writer. All it needs for partitiond is the variables and the mounts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: writer
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: writer
  template:
    metadata:
      labels:
        app.kubernetes.io/name: writer
    spec:
      containers:
        - name: writer
          image: writer
          env:
            - name: PARTITIOND_SERVER
              value: unix:/run/partitiond/api.sock
            - name: PARTITIOND_EXCHANGE_DIR
              value: /run/partitiond-exchange
          volumeMounts:
            - name: partitiond-socket
              mountPath: /run/partitiond
            - name: partitiond-exchange
              mountPath: /run/partitiond-exchange
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault

# Stands in for your writer. All it needs for partitiond is the variable and the mount.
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
          volumeMounts:
            - name: partitiond-socket
              mountPath: /run/partitiond
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault

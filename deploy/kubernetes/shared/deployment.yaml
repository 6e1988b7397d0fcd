apiVersion: apps/v1
kind: Deployment
metadata:
  name: partitiond
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: partitiond
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: partitiond
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service would add variables that begin with PARTITIOND_, as settings do.
      enableServiceLinks: false
      # Covers the pause before SIGTERM and the drain after it.
      terminationGracePeriodSeconds: 45
      securityContext:
        fsGroup: 65532
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: partitiond
      containers:
        - name: partitiond
          image: partitiond
          imagePullPolicy: IfNotPresent
          args:
            - --listen=0.0.0.0:50051
            - --listen=unix:/run/partitiond/api.sock
            - --tls-cert=/etc/partitiond/tls/tls.crt
            - --tls-key=/etc/partitiond/tls/tls.key
            - --tls-client-ca=/etc/partitiond/tls/ca.crt
            # Clients look the Service up again when a connection ends, and so find new replicas.
            - --max-connection-age-seconds=120
          ports:
            - name: grpc
              containerPort: 50051
            - name: partitiond-prom
              containerPort: 9464
          volumeMounts:
            - name: partitiond-socket
              mountPath: /run/partitiond
            # The whole volume: a subPath mount would never see a renewed certificate.
            - name: tls
              mountPath: /etc/partitiond/tls
              readOnly: true
          lifecycle:
            # Keeps serving while cluster DNS, which caches for up to 30 s, still names this pod.
            preStop:
              sleep:
                seconds: 30
          resources:
            # The server stays under 512 MiB. The rest is for probes and the kernel's buffers.
            # The CPU limit sets the number of workers.
            requests: {cpu: "1", memory: 576Mi}
            limits: {cpu: "2", memory: 576Mi}
          # kubelet's own gRPC probe speaks only plaintext to the pod's IP, so these use the socket.
          startupProbe:
            exec:
              command: [/usr/bin/partitionctl, health, --timeout=2]
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 30
          readinessProbe:
            exec:
              command: [/usr/bin/partitionctl, health, --timeout=2]
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            exec:
              command: [/usr/bin/partitionctl, health, --timeout=2]
            periodSeconds: 10
            timeoutSeconds: 3
            failureThreshold: 3
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
      volumes:
        - name: partitiond-socket
          emptyDir:
            medium: Memory
            sizeLimit: 1Mi
        - name: tls
          secret:
            secretName: partitiond-tls
            defaultMode: 288  # 0440
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
              - {key: ca.crt, path: ca.crt}

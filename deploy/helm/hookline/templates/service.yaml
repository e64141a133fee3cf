{{- $api := dict "root" . "component" "api" }}
apiVersion: v1
kind: Service
metadata: {{- include "hookline.metadata" $api | nindent 2 }}
spec:
  selector: {{- include "hookline.labels" $api | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.api.port }}, targetPort: http }

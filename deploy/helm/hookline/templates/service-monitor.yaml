{{- if (.Values.serviceMonitor).enabled }}
{{- $metrics := dict "root" . "component" "metrics" }}
{{- $labels := include "hookline.labels" $metrics | fromYaml }}
apiVersion: v1
kind: Service
metadata: {{- include "hookline.metadata" $metrics | nindent 2 }}
spec:
  clusterIP: None
  selector: {{ omit $labels "app.kubernetes.io/component" | toJson }}
  ports:
    - { name: metrics, port: {{ .Values.metricsPort }}, targetPort: metrics }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "hookline.name" . }}-metrics
  labels: {{ include "hookline.texts" (mergeOverwrite (dict) $labels (.Values.serviceMonitor.labels | default dict)) }}
spec:
  selector: { matchLabels: {{ toJson $labels }} }
  # This label's value is "hookline", the job that the alerts and the dashboard look for.
  jobLabel: app.kubernetes.io/name
  endpoints:
    - { port: metrics, interval: {{ .Values.serviceMonitor.interval | default "30s" | quote }} }
{{- end }}

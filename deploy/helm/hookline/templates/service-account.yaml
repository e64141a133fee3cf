{{- if (.Values.serviceAccount).create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "hookline.serviceAccount" . }}
  labels: {{- include "hookline.labels" (dict "root" . "component" "account") | nindent 4 }}
  annotations: {{ include "hookline.texts" .Values.serviceAccount.annotations }}
automountServiceAccountToken: false
{{- end }}

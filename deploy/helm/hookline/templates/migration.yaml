{{- $context := dict "root" . "service" "migrate" }}
{{- $name := printf "%s-migrate" .Release.Name }}
{{- $stopped := list }}
{{- range list "api" "worker" "janitor" }}
{{- $stopped = append $stopped (printf "%s-%s" $.Release.Name .) }}
{{- end }}
{{- $stop := printf "node /app/docker/stop-deployments.js /var/run/secrets/kubernetes.io/serviceaccount %s" (join " " $stopped) }}
{{- define "hookline.migrationHook" -}}
helm.sh/hook: pre-install,pre-upgrade
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
helm.sh/hook-weight: {{ quote . }}
{{- end }}
# A hook, so that no new pod starts before the database has its migrations. If it lacks any, the old pods are stopped first.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  labels: {{- include "hookline.labels" $context | nindent 4 }}
  annotations: {{- include "hookline.migrationHook" 1 | nindent 4 }}
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{- include "hookline.labels" $context | nindent 8 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- include "hookline.pod" (set $context "options" (list "--stop-with" $stop)) | nindent 6 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "hookline.labels" $context | nindent 4 }}
  annotations: {{- include "hookline.migrationHook" 0 | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  labels: {{- include "hookline.labels" $context | nindent 4 }}
  annotations: {{- include "hookline.migrationHook" 0 | nindent 4 }}
rules:
  - { apiGroups: [apps], resources: [deployments], resourceNames: {{ toJson $stopped }}, verbs: [get, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "hookline.labels" $context | nindent 4 }}
  annotations: {{- include "hookline.migrationHook" 0 | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }

{{- $name := printf "%s-migrate" (include "hookline.name" .) }}
{{- $stopped := list }}
{{- range list "api" "worker" "janitor" }}
{{- $stopped = append $stopped (printf "%s-%s" (include "hookline.name" $) .) }}
{{- end }}
{{- $stop := printf "node /app/docker/stop-deployments.js /var/run/secrets/kubernetes.io/serviceaccount %s" (join " " $stopped) }}
{{- $own := deepCopy (.Values.migration | default dict) }}
{{- $own = set $own "resources" ($own.resources | default .Values.janitor.resources) }}
{{- $job := dict "root" . "component" "migrate" "own" $own "args" (list "migrate" "--stop-with" $stop) "secret" .Values.existingSecret }}
{{- define "hookline.migrationHook" -}}
helm.sh/hook: pre-install,pre-upgrade
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
helm.sh/hook-weight: {{ quote . }}
{{- end }}
# A hook, so that no new pod starts before the database has its migrations. If it lacks any, the old pods are stopped first.
apiVersion: batch/v1
kind: Job
metadata: {{- include "hookline.metadata" $job | nindent 2 }}
  annotations: {{- include "hookline.migrationHook" 1 | nindent 4 }}
spec:
  backoffLimit: 3
  template:
    metadata: {{- include "hookline.podMetadata" $job | nindent 6 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: true
      {{- include "hookline.pod" $job | nindent 6 }}
      containers:
        - {{- include "hookline.container" $job | nindent 10 }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "hookline.metadata" $job | nindent 2 }}
  annotations: {{- include "hookline.migrationHook" 0 | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "hookline.metadata" $job | nindent 2 }}
  annotations: {{- include "hookline.migrationHook" 0 | nindent 4 }}
rules:
  - { apiGroups: [apps], resources: [deployments], resourceNames: {{ toJson $stopped }}, verbs: [get, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "hookline.metadata" $job | nindent 2 }}
  annotations: {{- include "hookline.migrationHook" 0 | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }

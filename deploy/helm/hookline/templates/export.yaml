{{- $own := .Values.export | default dict }}
{{- if $own.enabled }}
{{- $mount := dict "name" "export" "mountPath" "/export" }}
{{- $volume := set (deepCopy ($own.volume | default (dict "emptyDir" dict))) "name" "export" }}
{{- $job := dict "root" . "component" "export" "own" $own "args" (list $mount.mountPath) "secret" ($own.existingSecret | default "hookline-export") "volumes" (list $volume) "volumeMounts" (list $mount) }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "hookline.metadata" $job | nindent 2 }}
spec:
  schedule: {{ $own.schedule | default "15 0 * * *" | quote }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        metadata: {{- include "hookline.podMetadata" $job | nindent 10 }}
        spec:
          restartPolicy: Never
          serviceAccountName: {{ include "hookline.serviceAccount" . }}
          automountServiceAccountToken: false
          {{- include "hookline.pod" $job | nindent 10 }}
          # An upload starts only once both files are whole.
          {{ empty $own.upload | ternary "containers" "initContainers" }}:
            - {{- include "hookline.container" $job | nindent 14 }}
              command: [sh, /app/docker/export-day.sh]
          {{- with $own.upload }}
          {{- $safe := dict "allowPrivilegeEscalation" false "capabilities" (dict "drop" (list "ALL")) }}
          {{- $upload := mergeOverwrite (dict "name" "upload" "securityContext" $safe) . }}
          containers:
            - {{ set $upload "volumeMounts" (append (.volumeMounts | default list) $mount) | toJson }}
          {{- end }}
{{- end }}

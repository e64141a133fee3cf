{{/* A value of `settings` as Hookline reads it. Kubernetes would replace $(NAME), and reads $$ as one dollar sign. */}}
{{- define "hookline.setting" -}}
{{- $text := kindIs "string" . | ternary . (kindIs "slice" . | ternary (join "," .) (toJson .)) -}}
{{ replace "$" "$$" $text | quote }}
{{- end }}

{{/*
These take a dict of "root", the chart's context, "component", and "own", that component's values.
Values that 0.2.0's chart lacked may be absent, since `helm upgrade --reuse-values` brings no new defaults.
*/}}

{{/* It may also have "annotations", which the user's own win over. */}}
{{- define "hookline.podMetadata" -}}
{{- $values := .root.Values }}
{{- $annotations := mergeOverwrite (dict) (.annotations | default dict) ($values.podAnnotations | default dict) (.own.podAnnotations | default dict) }}
{{- $labels := mergeOverwrite (dict) ($values.podLabels | default dict) (.own.podLabels | default dict) (include "hookline.labels" . | fromYaml) -}}
labels: {{ include "hookline.texts" $labels }}
annotations: {{ include "hookline.texts" $annotations }}
{{- end }}

{{/* All of a pod but its containers. It may also have "volumes". */}}
{{- define "hookline.pod" -}}
{{- $values := .root.Values -}}
# Kubernetes would otherwise set variables such as HOOKLINE_API_PORT, after the names of Services.
enableServiceLinks: false
securityContext:
  { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch, seccompProfile: { type: RuntimeDefault } }
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
affinity: {{ .own.affinity | default $values.affinity | default dict | toJson }}
{{- with $values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
volumes: {{ concat ($values.volumes | default list) (.volumes | default list) | toJson }}
{{- end }}

{{/* It also has "args" and "secret", and may have "volumeMounts", and "env", which wins over the settings. */}}
{{- define "hookline.container" -}}
{{- $values := .root.Values }}
{{- $env := dict "PORT" $values.api.port "HOOKLINE_METRICS_PORT" $values.metricsPort }}
{{- if or (hasPrefix "relay" .component) (eq .component "export") }}
{{- $env = set $env "HOOKLINE_URL" (printf "http://%s-api:%d" (include "hookline.name" .root) (int $values.api.port)) }}
{{- else if ($values.ingress).enabled }}
{{- $env = set $env "HOOKLINE_PUBLIC_URL" (printf "https://%s" $values.ingress.host) }}
{{- end }}
{{- range list $values.settings .env }}
{{- range $name, $value := . }}
{{- if not (kindIs "invalid" $value) }}
{{- $env = set $env $name $value }}
{{- end }}
{{- end }}
{{- end -}}
name: {{ .component }}
image: {{ required "Set image.repository to the image that you have built." $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}
args: {{ toJson .args }}
securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
volumeMounts: {{ concat ($values.volumeMounts | default list) (.volumeMounts | default list) | toJson }}
envFrom:
  - secretRef: { name: {{ quote .secret }} }
resources: {{ toJson .own.resources }}
env:
  {{- range $name, $value := $env }}
  - { name: {{ quote $name }}, value: {{ include "hookline.setting" $value }} }
  {{- end }}
{{- end }}

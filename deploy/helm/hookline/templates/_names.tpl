{{/* What every object's name starts with. */}}
{{- define "hookline.name" -}}
{{ .Values.fullnameOverride | default .Release.Name }}
{{- end }}

{{/* These take a dict of "root", the chart's context, and "component". */}}

{{- define "hookline.labels" -}}
app.kubernetes.io/name: hookline
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "hookline.metadata" -}}
name: {{ include "hookline.name" .root }}-{{ .component }}
labels: {{- include "hookline.labels" . | nindent 2 }}
{{- end }}

{{/* Labels and annotations are text, also where YAML has read `false` or a number. A null leaves one out. */}}
{{- define "hookline.texts" -}}
{{- $texts := dict }}
{{- range $name, $value := . }}
{{- if not (kindIs "invalid" $value) }}
{{- $texts = set $texts $name (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- end }}
{{- toJson $texts }}
{{- end }}

{{- define "hookline.serviceAccount" -}}
{{- $account := .Values.serviceAccount | default dict }}
{{- $account.name | default ($account.create | default false | ternary (include "hookline.name" .) "default") | quote }}
{{- end }}

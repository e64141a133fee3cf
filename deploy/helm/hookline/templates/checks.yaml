{{- /* What values.schema.json cannot say, or not clearly. */}}
{{- $settings := .Values.settings | default dict }}
{{- if or (hasKey $settings "PORT") (hasKey $settings "HOOKLINE_METRICS_PORT") }}
{{- fail "Set api.port and metricsPort in place of settings.PORT and settings.HOOKLINE_METRICS_PORT, so that the probes follow." }}
{{- end }}
{{- if kindIs "map" $settings.HOOKLINE_OIDC_ROLES }}
{{- fail "Write settings.HOOKLINE_OIDC_ROLES as JSON in quotes. Its first entry that fits wins, and Helm would sort a map." }}
{{- end }}
{{- if eq (int .Values.api.port) (int .Values.metricsPort) }}
{{- fail "api.port and metricsPort must differ." }}
{{- end }}
{{- if regexMatch ":[^/]*$" (.Values.image.repository | default "") }}
{{- fail (printf "image.repository takes no tag or digest. Set image.tag, to %[1]s or %[1]s@sha256:… for example." .Chart.AppVersion) }}
{{- end }}
{{- if and (.Values.ingress).enabled (not .Values.ingress.host) }}
{{- fail "Set ingress.host, to hooks.example.com for example." }}
{{- end }}
{{- if and (.Values.export).enabled (not .Values.export.volume) (not .Values.export.upload) }}
{{- fail "Set export.volume or export.upload. Without either, the files would end with their pod." }}
{{- end }}

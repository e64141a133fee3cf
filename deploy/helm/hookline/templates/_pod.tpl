{{/* A value of `settings` as Hookline reads it. Kubernetes would replace $(NAME), and reads $$ as one dollar sign. */}}
{{- define "hookline.setting" -}}
{{- $text := kindIs "string" . | ternary . (kindIs "slice" . | ternary (join "," .) (toJson .)) -}}
{{ replace "$" "$$" $text | quote }}
{{- end }}

{{/* These take a dict of "root", the chart's context, and "service", which is also the command, and may have its "options". */}}

{{- define "hookline.labels" -}}
app.kubernetes.io/name: hookline
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
app.kubernetes.io/component: {{ .service }}
{{- end }}

{{/* A pod with one container. It ends within that container, so that its user can add to it. */}}
{{- define "hookline.pod" -}}
{{- $values := .root.Values -}}
{{- $settings := $values.settings | default dict }}
{{- if or (hasKey $settings "PORT") (hasKey $settings "HOOKLINE_METRICS_PORT") }}
{{- fail "Set api.port and metricsPort in place of settings.PORT and settings.HOOKLINE_METRICS_PORT, so that the probes follow." }}
{{- end }}
{{- if kindIs "map" $settings.HOOKLINE_OIDC_ROLES }}
{{- fail "Write settings.HOOKLINE_OIDC_ROLES as JSON in quotes. Its first entry that fits wins, and Helm would sort a map." }}
{{- end }}
{{- if eq (int $values.api.port) (int $values.metricsPort) }}
{{- fail "api.port and metricsPort must differ." }}
{{- end }}
{{- if regexMatch ":[^/]*$" ($values.image.repository | default "") }}
{{- fail "image.repository takes no tag or digest. Set image.tag, to 0.2.0 or 0.2.0@sha256:… for example." }}
{{- end }}
{{- $own := dict "PORT" $values.api.port "HOOKLINE_METRICS_PORT" $values.metricsPort }}
{{- if eq .service "relay" }}
{{- $own = set $own "HOOKLINE_URL" (printf "http://%s-api:%d" .root.Release.Name (int $values.api.port)) }}
{{- end -}}
automountServiceAccountToken: {{ eq .service "migrate" }}
# Kubernetes would otherwise set variables such as HOOKLINE_API_PORT, after the names of Services.
enableServiceLinks: false
securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: RuntimeDefault } }
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
volumes: {{ toJson $values.volumes }}
containers:
  - name: {{ .service }}
    image: {{ required "Set image.repository to the image that you have built." $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}
    args: {{ prepend (.options | default list) .service | toJson }}
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
    volumeMounts: {{ toJson $values.volumeMounts }}
    envFrom:
      - secretRef:
          name: {{ eq .service "relay" | ternary $values.relay.existingSecret $values.existingSecret | quote }}
    resources: {{ toJson (get $values (eq .service "migrate" | ternary "janitor" .service)).resources }}
    env:
      {{- range $name, $value := merge (deepCopy $settings) $own }}
      {{- if not (kindIs "invalid" $value) }}
      - { name: {{ quote $name }}, value: {{ include "hookline.setting" $value }} }
      {{- end }}
      {{- end }}
{{- end }}

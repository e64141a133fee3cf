{{- $services := list }}
{{- range list "api" "worker" "janitor" }}
{{- $services = append $services (dict "component" . "own" (get $.Values .) "args" (list .) "secret" $.Values.existingSecret) }}
{{- end }}
{{- $relay := .Values.relay }}
{{- if $relay.enabled }}
{{- $services = append $services (dict "component" "relay" "own" $relay "args" (list "relay") "secret" $relay.existingSecret) }}
{{- end }}
{{- range $name, $source := $relay.sources }}
{{- $own := deepCopy $relay }}
{{- range $key, $value := $source }}
{{- $own = set $own $key $value }}
{{- end }}
{{- /* The Secret may be that of the outbox's relay. */}}
{{- $env := dict "HOOKLINE_OUTBOX_URL" "" "HOOKLINE_RELAY_SOURCE" $own.url "HOOKLINE_RELAY_DEAD_LETTER" $own.deadLetter "HOOKLINE_RELAY_TEMPLATE" $own.template "HOOKLINE_WORKSPACE" $own.workspace }}
{{- $services = append $services (dict "component" (print "relay-" $name) "own" $own "args" (list "relay") "secret" $own.existingSecret "env" $env) }}
{{- end }}

{{- range $services }}
{{- $service := set . "root" $ }}
{{- $isApi := eq .component "api" }}
{{- $selector := dict "matchLabels" (include "hookline.labels" . | fromYaml) }}
{{- /* With a ServiceMonitor as well, a Prometheus that follows both would count everything twice. */}}
{{- if not ($.Values.serviceMonitor).enabled }}
{{- $service = set . "annotations" (dict "prometheus.io/scrape" true "prometheus.io/port" $.Values.metricsPort) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "hookline.metadata" . | nindent 2 }}
spec:
  {{- if not (.own.autoscaling).enabled }}
  replicas: {{ .own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector: {{ toJson $selector }}
  template:
    metadata: {{- include "hookline.podMetadata" . | nindent 6 }}
    spec:
      serviceAccountName: {{ include "hookline.serviceAccount" $ }}
      automountServiceAccountToken: false
      # An attempt may take 30 s, and is then recorded.
      terminationGracePeriodSeconds: 60
      {{- with $.Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ set (deepCopy .) "labelSelector" (.labelSelector | default $selector) | toJson }}
        {{- end }}
      {{- end }}
      {{- include "hookline.pod" . | nindent 6 }}
      containers:
        - {{- include "hookline.container" . | nindent 10 }}
          ports:
            - { name: metrics, containerPort: {{ $.Values.metricsPort }} }
            {{- if $isApi }}
            - { name: http, containerPort: {{ $.Values.api.port }} }
            {{- end }}
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: {{ $isApi | ternary "http" "metrics" }} }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if $isApi }}
          # The Service needs a moment to stop sending requests to a pod that is ending.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          {{- end }}
{{- if ($.Values.podDisruptionBudget).enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "hookline.metadata" . | nindent 2 }}
spec:
  selector: {{ toJson $selector }}
  maxUnavailable: {{ $.Values.podDisruptionBudget.maxUnavailable | default 1 | toJson }}
  # While Postgres is down no pod is ready, which must not keep a node from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
{{- end }}

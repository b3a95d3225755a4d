{{/* A StatefulSet's name may have 52 characters, and "-worker" is to be added. */}}
{{- define "training.name" -}}
{{- if gt (len .Release.Name) 45 -}}
{{ trunc 36 .Release.Name }}-{{ sha256sum .Release.Name | trunc 8 }}
{{- else -}}
{{ .Release.Name }}
{{- end -}}
{{- end }}

{{- define "training.chief" -}}
{{ include "training.name" . }}-worker-0
{{- end }}

{{- define "training.results" -}}
{{ .Values.hyperparams.logdir | default "/var/lib/ffdl/results" | clean }}
{{- end }}

{{- define "training.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "training.labels" -}}
{{ include "training.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* A value as a quoted word. A values file's numbers are floats, which would print a million as 1e+06. */}}
{{- define "training.word" -}}
{{ ternary . (toJson .) (kindIs "string" .) | quote }}
{{- end }}

{{/* The addresses of a role's pods. Takes a list: the chart's context, and the role. */}}
{{- define "training.hosts" -}}
{{- $set := printf "%s-%s" (include "training.name" (first .)) (last .) -}}
{{- $values := get (first .).Values (last .) -}}
{{- range $index := until (int $values.number) -}}
{{ if $index }},{{ end }}{{ $set }}-{{ $index }}.{{ $set }}:{{ $values.port }}
{{- end -}}
{{- end }}

{{/* The arguments of `ffdl-learner train` that all members have. */}}
{{- define "training.arguments" -}}
{{- $given := .Values.hyperparams -}}
- {{ quote .Values.model }}
- {{ printf "--data=%s" ($given.datadir | default "/usr/local/share/ffdl/data/fashion-mnist") | quote }}
- --worker_hosts={{ include "training.hosts" (list . "worker") }}
{{- with include "training.hosts" (list . "ps") }}
- --ps_hosts={{ . }}
{{- end }}
- --join_secs=86400
- --train_steps={{ int64 $given.trainsteps }}
{{- with $given.batchsize }}
- --batch_size={{ int64 . }}
{{- end }}
{{- with $given.learningrate }}
- --learning_rate={{ . }}
{{- end }}
{{- with $given.hiddenunits }}
- --hidden_units={{ int64 . }}
{{- end }}
{{- range .Values.args }}
- {{ include "training.word" . }}
{{- end }}
{{- end }}

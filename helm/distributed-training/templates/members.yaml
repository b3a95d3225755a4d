{{- range $role := list "worker" "ps" }}
{{- $values := get $.Values $role }}
{{- $name := printf "%s-%s" (include "training.name" $) $role }}
{{- $gpus := int $values.gpuCount }}
{{- $resources := deepCopy ($values.resources | default dict) }}
{{- if $gpus }}
{{- $resources = mergeOverwrite $resources (dict "limits" (dict "nvidia.com/gpu" $gpus)) }}
{{- end }}
{{- if $values.number }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "training.labels" $ | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "training.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
  ports:
    - {name: cluster, port: {{ $values.port }}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "training.labels" $ | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ $values.number }}
  podManagementPolicy: {{ $values.podManagementPolicy | default "Parallel" }}
  selector:
    matchLabels:
      {{- include "training.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "training.selector" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{ toJson $.Values.podSecurityContext }}
      {{- with $.Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with $values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with $values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      containers:
        - name: {{ $role }}
          image: {{ $values.image.repository }}:{{ $values.image.tag | default $.Chart.AppVersion | toJson | trimAll "\"" }}
          imagePullPolicy: {{ $values.image.pullPolicy | default "IfNotPresent" }}
          command:
            - bash
            - -c
            - | {{- $.Files.Get "files/member.sh" | trim | nindent 14 }}
            - member.sh
          args:
            {{- include "training.arguments" $ | nindent 12 }}
            - --job_name={{ $role }}
            - --num_gpus={{ $gpus }}
          env:
            - {name: CHIEF, value: {{ include "training.chief" $ }}}
            - {name: RESULT_DIR, value: {{ include "training.results" $ | quote }}}
            - {name: CHECKPOINT_DIR, value: {{ printf "%s/checkpoints" (include "training.results" $) | quote }}}
            - name: FFDL_CLUSTER_KEY
              valueFrom:
                secretKeyRef: {name: {{ include "training.name" $ }}-cluster, key: key}
            {{- range $variable, $value := $values.env }}
            - {name: {{ quote $variable }}, value: {{ include "training.word" $value }}}
            {{- end }}
          ports:
            - {name: cluster, containerPort: {{ $values.port }}}
          resources: {{ toJson $resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- $mounts := $.Values.volumeMounts | default list }}
          {{- $volumes := $.Values.volumes | default list }}
          {{- $taken := list }}
          {{- range $mounts }}
          {{- $taken = append $taken (clean .mountPath) }}
          {{- end }}
          {{- range $volume, $path := dict "ffdl-home" "/var/lib/ffdl" "ffdl-tmp" "/tmp" "ffdl-spool" "/var/tmp" "ffdl-shm" "/dev/shm" }}
          {{- if not (has $path $taken) }}
          {{- $mounts = append $mounts (dict "name" $volume "mountPath" $path) }}
          {{- $volumes = append $volumes (dict "name" $volume "emptyDir" (dict "medium" (ternary "Memory" "" (eq $path "/dev/shm")))) }}
          {{- end }}
          {{- end }}
          volumeMounts: {{- toYaml $mounts | nindent 12 }}
      volumes: {{- toYaml $volumes | nindent 8 }}
{{- end }}
{{- end }}

{{/* The database's CLAIM, and the KEYS to fetch from it. The job runs on the database's node, where the volume is. */}}
{{- define "ffdl.recovery" -}}
{{- $root := first . -}}
{{- $metadata := include "ffdl.metadata" (list $root "recovery" "ffdl-recovery") -}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- nindent 2 $metadata }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- nindent 2 $metadata }}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [ffdl], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- nindent 2 $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ffdl-recovery}
subjects: [{kind: ServiceAccount, name: ffdl-recovery, namespace: {{ quote $root.Release.Namespace }}}]
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "ffdl.metadata" (list $root "recovery" (print "ffdl-recovery-" $root.Release.Revision)) | nindent 2 }}
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "ffdl.selector" (list $root "recovery") | nindent 8 }}
    spec:
      {{- include "ffdl.pod" (list $root $root.Values.postgres 999) | nindent 6 }}
      restartPolicy: Never
      serviceAccountName: ffdl-recovery
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{- include "ffdl.selector" (list $root "postgres") | nindent 18 }}
      containers:
        - name: recovery
          {{- include "ffdl.container" (list $root $root.Values.scheduler "ffdl-store") | nindent 10 }}
          command: [python3, -I, -c, {{ $root.Files.Get "files/recover.py" | toJson }}]
          args:
            - https://kubernetes.default.svc/api/v1/namespaces/{{ $root.Release.Namespace }}/secrets/ffdl
            {{- toYaml (last .) | nindent 12 }}
          volumeMounts: [{name: data, mountPath: /volume, readOnly: true}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: {{ index . 1 | quote }}}}]
{{- end }}

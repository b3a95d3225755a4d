apiVersion: v1
kind: Pod
metadata:
  {{- include "ffdl.metadata" (list . "test" "ffdl-test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- include "ffdl.pod" (list . .Values.scheduler 65532) | nindent 2 }}
  restartPolicy: Never
  automountServiceAccountToken: false
  containers:
    - name: test
      {{- include "ffdl.container" (list . .Values.scheduler "ffdl-server") | nindent 6 }}
      command: [sh, -c, {{ .Files.Get "files/test.sh" | toJson }}]
      env:
        {{- include "ffdl.serverVariables" . | nindent 8 }}
        - {name: DLAAS_URL, value: {{ include "ffdl.apiUrl" . | quote }}}
      volumeMounts: {{- include "ffdl.serverMounts" . | nindent 8 }}
  volumes: {{- include "ffdl.serverVolumes" (list . "tls.crt" "tls.key") | nindent 4 }}

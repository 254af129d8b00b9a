apiVersion: batch.example.com/v2
kind: CronJob
metadata:
  name: nightly
spec:
  schedule:
    minute: '30'
    hour: '2'
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: nightly
              image: docker.io/library/busybox:1.37
              command: [date]

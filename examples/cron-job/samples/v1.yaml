apiVersion: batch.example.com/v1
kind: CronJob
metadata:
  name: every-minute
spec:
  schedule: '* * * * *'
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: every-minute
              image: docker.io/library/busybox:1.37
              command: [date]

import { defineController, done, findCondition, Job, oldestFirst, Pod, ReconcileError, waiting } from 'evenkeel';
import { passwordOf } from './manifests.ts';
import { Valkey, ValkeyBackup } from './resources.ts';

/** Prints the size of the file once a second, and gives it its name only when it is whole. */
const SCRIPT = `(while sleep 1; do wc -c <"$2.part"; done) &
valkey-cli -h "$1" --rdb "$2.part" && mv "$2.part" "$2" && wc -c <"$2"`;

export default defineController({
  resource: ValkeyBackup,
  owns: [Job],
  reads: [Valkey, Pod],
  calls: ['logs'],
  async reconcile({ metadata: { name, uid }, spec }, ctx) {
    // A Job that has been cleaned up must not take the backup again.
    if (ctx.status.completedAt) return done();
    const valkey = await ctx.get(Valkey, spec.valkey);
    if (!valkey?.status?.primary) return waiting({ reason: 'NoPrimary' });

    const container = {
      name: 'backup',
      image: valkey.spec.image,
      command: ['sh', '-c', SCRIPT, 'backup', spec.valkey, `/backups/${name}.rdb`],
      env: [passwordOf(spec.valkey)],
      volumeMounts: [{ name: 'backups', mountPath: '/backups' }],
    };
    const volumes = [{ name: 'backups', persistentVolumeClaim: { claimName: spec.claimName } }];
    const template = { spec: { containers: [container], volumes, restartPolicy: 'Never' } };
    const job = await ctx.create(Job, { metadata: { generateName: `${name}-` }, spec: { template } }, { key: uid });

    const pods = await ctx.list(Pod, { labels: { 'batch.kubernetes.io/controller-uid': job.metadata.uid } });
    const pod = oldestFirst(pods).findLast(({ status }) => status?.phase !== 'Pending');
    const sizes = pod && (await ctx.logs(pod, { tailLines: 5 }))?.match(/^\d+$/gm);
    if (sizes) ctx.status.bytes = Number(sizes.at(-1));

    if (findCondition(job, 'Failed')?.status === 'True')
      throw new ReconcileError({ reason: 'BackupFailed', message: `See Job ${job.metadata.name}`, permanent: true });
    if (!job.status?.completionTime) return waiting({ reason: 'Running', requeueAfter: '2s' });
    ctx.status.completedAt = job.status.completionTime;
    return done();
  },
});

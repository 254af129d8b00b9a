import { ConfigMap, defineController, ReconcileError } from 'evenkeel';

/** Gives each ConfigMap a result and a history, and fails one in a hundred. It writes next to nothing, so 20,000 are soon done. */
export default defineController({
  resource: ConfigMap,
  every: '1h',
  reconcile({ metadata }) {
    if (metadata.name.endsWith('00'))
      throw new ReconcileError({ reason: 'Broken', message: 'As planned', permanent: true });
  },
});

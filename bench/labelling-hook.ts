import { ConfigMap, defineController } from 'evenkeel';

export default defineController({
  resource: ConfigMap,
  mutate({ metadata }) {
    metadata.labels = { ...metadata.labels, reviewed: 'yes' };
  },
});

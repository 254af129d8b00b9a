import { ConfigMap, CustomResourceDefinition, defineController } from 'evenkeel';

export default [ConfigMap, CustomResourceDefinition].map((resource) =>
  defineController({
    resource,
    mutate({ metadata }) {
      metadata.labels = { ...metadata.labels, reviewed: 'yes' };
    },
  }),
);

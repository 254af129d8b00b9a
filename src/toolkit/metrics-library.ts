// The library is CommonJS, and once it is bundled `import()` gives none of its names. Importing this module does.
export { Counter, Gauge, Histogram, Registry } from '@prometheus-io/client';

// Kustomize will fetch, run and read whatever a kustomization names, so each is checked before it gets to see them.
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { messageOf, parseYaml, ReconcileError } from 'evenkeel';
import { z } from 'zod';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
/**
 * Real kustomizations have a few kilobytes. Parsing one of this size does not block the event loop for long enough to
 * lose the run's lease.
 */
const MAX_FILE_BYTES = 2 ** 18;
/** What kustomize takes for a URL or a Git repository, even when a folder has that name. */
const REMOTE = /:|^github\.com|^[^/]*@/i;

const paths = z.array(z.string()).nullish();
const refused = (what: string): z.ZodType =>
  z.array(z.never(`${what} are not allowed`), `${what} are not allowed`).nullish();

/**
 * Unknown fields are refused, because kustomize ignores case in field names: it would read an unchecked `Path` as
 * `path`.
 */
function fields<Shape extends z.ZodRawShape>(shape: Shape, harmless: string): z.ZodObject<Shape, z.core.$strict> {
  const others = Object.fromEntries(harmless.split(/\s+/).map((name) => [name, z.unknown().optional()]));
  return z.strictObject({ ...others, ...shape });
}

const path = z.string().nullish();
const patches = z.array(fields({ path }, 'patch target options')).nullish();
const generators = z
  .array(fields({ files: paths, envs: paths, env: path }, 'name namespace behavior literals options type'))
  .nullish();

const kustomizationSchema = fields(
  {
    resources: paths,
    bases: paths,
    components: paths,
    crds: paths,
    configurations: paths,
    patchesStrategicMerge: paths,
    patches,
    patchesJson6902: patches,
    replacements: z.array(fields({ path }, 'source sourceValue targets')).nullish(),
    openapi: fields({ path }, 'version').nullish(),
    configMapGenerator: generators,
    secretGenerator: generators,
    generators: refused('plugins'),
    transformers: refused('plugins'),
    validators: refused('plugins'),
    helmCharts: refused('Helm charts'),
    helmGlobals: refused('Helm charts'),
    helmChartInflationGenerator: refused('Helm charts'),
  },
  `apiVersion kind metadata namespace namePrefix nameSuffix labels commonLabels commonAnnotations images imageTags
   replicas vars generatorOptions sortOptions buildMetadata`,
);

export async function kustomizationsIn(directory: string): Promise<string[]> {
  const names = await readdir(directory).catch(ifMissing);
  return FILE_NAMES.filter((name) => names?.includes(name)).map((name) => join(directory, name));
}

/**
 * Every file that a build of `directory` reads. Throws, naming the kustomization, if it asks for anything remote, a
 * plugin, a Helm chart, or a file that is missing or outside `root`, which must be a real path.
 */
export async function checkedInputs(root: string, directory: string): Promise<string[]> {
  const inputs = new Set([await confined(root, root, relative(root, directory))]);
  // The set grows while it is walked, and holds each path once however the kustomizations refer to each other.
  for (const input of inputs) {
    for (const file of await kustomizationsIn(input)) {
      try {
        inputs.add(await confined(root, input, relative(input, file)));
        for (const named of await pathsIn(file)) inputs.add(await confined(root, dirname(file), named));
      } catch (cause) {
        const message = `${relative(root, file)}: ${problemOf(cause).replaceAll(root + sep, '')}`;
        throw new ReconcileError({ reason: 'BadKustomization', message, cause });
      }
    }
  }
  return [...inputs];
}

async function pathsIn(file: string): Promise<string[]> {
  if ((await stat(file)).size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 1024} KiB`);
  const text = await readFile(file, 'utf8');
  // Kustomize ends a comment at these characters and our parser does not, so kustomize would read fields that were not
  // checked.
  if (/[\u0085\u2028\u2029]/.test(text)) throw new Error('it holds a Unicode line break. Use plain ones');
  const [document] = await parseYaml(text);
  const found = kustomizationSchema.parse(document ?? {});
  const generated = [found.configMapGenerator, found.secretGenerator].flatMap((list) => list ?? []);
  return [
    [found.resources, found.bases, found.components, found.crds, found.configurations],
    found.patchesStrategicMerge?.filter((entry) => !isInlinePatch(entry)),
    [found.patches, found.patchesJson6902, found.replacements, found.openapi].flat().map((entry) => entry?.path),
    // A file is given as `path` or as `key=path`.
    generated.map(({ files, envs, env }) => [files?.map((entry) => entry.slice(entry.indexOf('=') + 1)), envs, env]),
  ]
    .flat(3)
    .filter((named): named is string => Boolean(named));
}

/**
 * Kustomize treats an entry that does not parse as a patch as a path or URL. An entry with a line break cannot be a
 * URL.
 */
function isInlinePatch(entry: string): boolean {
  return entry.includes('\n') && /^(\s|-|#|\{|\w+:\s)/.test(entry);
}

async function confined(root: string, directory: string, named: string): Promise<string> {
  if (REMOTE.test(named)) throw new Error(`the remote resource ${named} is not allowed`);
  const wanted = resolve(directory, named);
  const real = await realpath(wanted).catch(ifMissing);
  if (relative(root, real ?? wanted).split(sep)[0] === '..') throw new Error(`${named} is outside the tree`);
  if (!real) throw new Error(`${named} does not exist`);
  return real;
}

function problemOf(error: unknown): string {
  if (!(error instanceof z.ZodError)) return messageOf(error);
  return error.issues.map(({ path, message }) => [path[0], message].filter(Boolean).join(': ')).join('; ');
}

function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
  throw error;
}

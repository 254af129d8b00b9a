/** The folder with other projects' real CRDs and samples, if there is one. */
export const upstream = process.env.EVENKEEL_UPSTREAM;

/** A world on our own CRDs, and one on the real ones when they are at hand. */
export function worldsOf<World>(World: new (upstream?: string) => World) {
  return [{ crds: 'our', world: new World() }, ...(upstream ? [{ crds: 'real', world: new World(upstream) }] : [])];
}

// The refs of this document's elements. A page in the user's browser outlasts the daemon that gave them out.

/** @type {{ era: string, refs: Map<number, number> } | undefined} */
let kept;

/** @type {(given: { era: string, refs: [number, number][] }) => void} */
export function keepRefs({ era, refs }) {
  if (kept?.era !== era) kept = { era, refs: new Map() };
  for (const [id, ref] of refs) kept.refs.set(id, ref);
}

/** @type {(given: { era: string }) => [number, number][]} */
export const keptRefs = ({ era }) => (kept?.era === era ? [...kept.refs] : []);
